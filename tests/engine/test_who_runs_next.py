import pytest

from cronwise.operations.insight.reports import list_jobs
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs
from cronwise.operations.runs.manual_runs import request_run


def order_of_jobs(rig):
    return [job for job, _ in rig.started]


def statuses(rig, job):
    return [(status, slots) for status, _, slots in rig.story(job)]


def test_priority_comes_first_and_then_the_earliest_slot(rig):
    rig.configure(workers=1)
    jobs = [
        ("busy", "lowest"),
        ("low", "low"),
        ("first", "medium"),
        ("second", "medium"),
        ("critical", "critical"),
    ]
    for second, (name, priority) in reversed(list(enumerate(jobs, start=1))):
        rig.add(name, priority=priority, **{"in": second})
    rig.live("10s", finishing=False)
    rig.finish_everything()
    assert order_of_jobs(rig) == ["busy", "critical", "first", "second", "low"]


@pytest.mark.parametrize("crowd, urgent", [("medium", "critical"), ("low", "medium")])
def test_priority_holds_among_more_due_jobs_than_one_pass_admits(rig, crowd, urgent):
    rig.configure(workers=2)
    jobs = {f"job-{n}": {"every": "1m", "priority": crowd} for n in range(220)}
    rig.apply(jobs | {"urgent": {"every": "1m", "priority": urgent}})
    for _ in ("as the jobs were loaded", "as they were planned again"):
        rig.started.clear()
        rig.live("1m", finishing=False)
        assert order_of_jobs(rig) == ["urgent", "job-0"]
        rig.finish_everything()


def load_the_only_worker(rig, priority, minutes):
    rig.configure(workers=1)
    rig.add("load", every="30s", priority=priority, overlap="queue")
    rig.add("humble", priority="low", **{"in": "31s"})
    for _ in range(minutes):
        rig.live("1m", finishing=False)
        rig.finish()


def test_waiting_raises_priority_so_high_load_starves_no_one(rig):
    load_the_only_worker(rig, "high", minutes=15)
    (run,) = rig.runs("humble")
    assert run.status == "succeeded"
    assert 10 <= (run.started_at - run.slot) / 60_000 < 11  # Two steps of five minutes.


def test_waiting_never_makes_a_run_critical(rig):
    load_the_only_worker(rig, "critical", minutes=40)
    assert statuses(rig, "humble") == [("queued", 1)]


def test_the_pool_is_bounded_and_everything_gets_its_turn(rig):
    rig.configure(workers=8)
    for number in range(500):
        rig.add(f"job-{number}", **{"in": "1s"})
    rig.live("1s", finishing=False)
    sizes = []
    while rig.running:
        sizes.append(len(rig.running))
        rig.finish()
    assert sizes == [8] * 62 + [4]
    assert len(set(order_of_jobs(rig))) == 500


def test_a_restarted_daemon_counts_what_is_still_running(rig):
    rig.configure(workers=1)
    rig.add("long", every="1m")
    rig.add("other", **{"in": "90s"})
    rig.live("1m", finishing=False)
    rig.restart()
    rig.live("1m", finishing=False)
    assert statuses(rig, "long") == [("running", 1), ("skipped", 1)]
    assert statuses(rig, "other") == [("queued", 1)]


def test_overlap_skip_keeps_one_row_for_the_stretch(rig):
    rig.add("job", every="1m")
    rig.live("100m", finishing=False)
    assert statuses(rig, "job") == [("running", 1), ("skipped", 99)]
    assert len(rig.events()) < 30
    rig.live("1m")
    assert statuses(rig, "job") == [("succeeded", 1), ("skipped", 99), ("succeeded", 1)]


def test_overlap_queue_runs_in_order_up_to_its_limit(rig):
    rig.add("job", every="1m", overlap="queue", max_queued=2)
    rig.live("5m", finishing=False)
    assert statuses(rig, "job") == [("running", 1), ("queued", 1), ("queued", 1), ("skipped", 2)]
    rig.finish()
    assert statuses(rig, "job")[:3] == [("succeeded", 1), ("running", 1), ("queued", 1)]


def test_overlap_replace_starts_the_newest_once_the_old_run_has_gone(rig):
    rig.add("job", every="1m", overlap="replace")
    rig.live("3m", finishing=False)
    assert rig.told_to_stop() == [rig.runs("job")[0].id]
    assert statuses(rig, "job") == [("running", 1), ("cancelled", 1), ("queued", 1)]
    rig.finish(signal=15, stopped="request")
    assert statuses(rig, "job") == [("cancelled", 1), ("cancelled", 1), ("running", 1)]


def test_overlap_allow_stops_at_half_the_pool_unless_told(rig):
    rig.add("half", every="1m", overlap="allow")
    rig.add("two", every="1m", overlap="allow", max_running=2)
    rig.live("10m", finishing=False)
    assert statuses(rig, "half") == [("running", 1)] * 8 + [("skipped", 2)]
    assert statuses(rig, "two") == [("running", 1)] * 2 + [("skipped", 8)]


def test_held_runs_follow_an_edited_limit_up_and_down(rig):
    rig.add("job", every="1m", overlap="queue")
    rig.live("7m", finishing=False)
    rig.edit("job", overlap="allow", max_running=3)
    rig.step()
    assert len(rig.running) == 3
    rig.edit("job", max_running=2)
    rig.finish()
    assert len(rig.running) == 2


def test_cancel_and_pause_drop_queued_runs_and_let_a_running_one_finish(rig):
    for name in ("cancelled", "paused"):
        rig.add(name, every="1m", overlap="queue")
    rig.live("2m", finishing=False)
    cancel_jobs(rig.space, ["cancelled"], kill=False)
    pause_jobs(rig.space, ["paused"], None)
    rig.step()
    assert not rig.told_to_stop()
    rig.live("3m")
    assert statuses(rig, "cancelled") == [("succeeded", 1), ("cancelled", 1)]
    assert statuses(rig, "paused") == [("succeeded", 1), ("skipped", 4)]


def test_a_manual_run_obeys_overlap_has_its_own_key_and_leaves_the_schedule(rig):
    due = rig.add("job", every="1h").due_at
    keys = set()
    for _ in range(2):
        assert request_run(rig.space, "job").status == "queued"
        rig.step()
        assert request_run(rig.space, "job").status == "skipped"
        keys |= {order.env["CRONWISE_RUN_KEY"] for order in rig.running.values()}
        rig.finish()
    assert len(keys) == 2
    assert rig.space.job("job").due_at == due


def test_a_long_queue_does_not_hide_that_a_job_is_failing(rig):
    rig.add("job", every="1m", overlap="queue")
    for _ in range(12):
        rig.live("15m", finishing=False)
        rig.finish(exit_code=1)
    (report,) = list_jobs(rig.space, failed_only=True)
    assert report.last_run.status == "failed"
    assert [run.status for run in report.recent].count("queued") == 1
