import os

import pytest

from cronwise.host.config import load_config
from cronwise.operations.insight.prometheus import prometheus_text
from cronwise.operations.runs.manual_runs import request_run
from cronwise.runner.logs import LogWriter

SOON = {"in": "1m"}


def names(rig):
    return [job.name for job in rig.space.store.jobs.all(ended_too=True)]


def prune_after(rig, length):
    rig.live(length)
    rig.prune()


def test_a_one_time_job_goes_with_its_logs_and_metrics_and_an_event_says_so(rig):
    rig.configure(keep_done=2 * 86_400_000)
    rig.add("once", **SOON)
    rig.live("1m", finishing=False)
    (order,) = rig.running.values()
    LogWriter(order.log_folder, order.run, order.log_cap).write(b"x")
    rig.finish(exit_code=0, output_size=1, log_size=1)
    prune_after(rig, "47h")
    assert names(rig) == ["once"] and "once" in prometheus_text(rig.space)
    prune_after(rig, "2h")
    assert names(rig) == os.listdir(rig.home.logs) == []
    assert "once" not in prometheus_text(rig.space)
    assert [(event.kind, event.job) for event in rig.events()] == [("job.removed", "once")]
    assert rig.space.store.pruning.total_log_size() == 0


def test_jobs_that_are_still_wanted_stay(rig):
    rig.configure(keep_done=1000)
    for name in ("dead", "named", "plain"):
        rig.add(name, **SOON)
    rig.add("follower", after=["named"])
    rig.add("recurring", every="1m", until="2027-01-04T00:01:30Z")
    rig.add("later", **{"in": "1d"})
    rig.apply({"filed": {"at": "2027-01-04T00:01:00Z"}})
    rig.live("1m", finishing=False)
    rig.finish("dead", exit_code=1)
    prune_after(rig, "1h")
    assert names(rig) == ["dead", "filed", "follower", "later", "named", "recurring"]


def test_a_job_that_is_run_again_counts_from_its_last_run(rig):
    rig.configure(keep_done=3_600_000)
    rig.add("once", **SOON)
    rig.live("50m")
    for _ in range(25):
        request_run(rig.space, "once")
        rig.finish_everything()
    prune_after(rig, "50m")
    assert len(rig.runs("once")) == 26
    prune_after(rig, "20m")
    assert names(rig) == []


def test_many_jobs_are_all_removed(rig):
    rig.configure(keep_done=1000, workers=200)
    with rig.space.change():
        for number in range(130):
            rig.add(f"job-{number}", **SOON)
    prune_after(rig, "2m")
    assert names(rig) == []


def test_a_clock_that_jumps_ahead_removes_nothing(rig):
    rig.add("once", **SOON)
    rig.live("1m")
    rig.jump("400d")
    prune_after(rig, "1h")
    assert names(rig) == ["once"]
    prune_after(rig, "1d")
    assert names(rig) == []


@pytest.mark.parametrize(("setting", "left"), [("", ["old"]), ('keep_done = "90d"', [])])
def test_jobs_from_before_the_upgrade_stay_unless_the_user_sets_it(rig, setting, left):
    with open(rig.home.config, "w") as file:
        file.write(setting)
    rig.configure(keep_done=load_config(rig.home.config).keep_done)
    old = rig.add("old", **SOON)
    with rig.space.change():
        rig.space.store._db.put("meta", "key, value", "last_old_job", old.id)
    rig.add("new", **SOON)
    rig.live("1m")
    rig.jump("90d")
    prune_after(rig, "25h")
    assert names(rig) == left
