"""The table of `list`."""

from cronwise.operations.insight import job_table
from cronwise.operations.insight.browse import paused_jobs
from cronwise.operations.insight.reports import list_jobs
from cronwise.operations.jobs.lifecycle import pause_jobs
from cronwise.operations.runs.dead_letters import dismiss_runs, retry_run
from cronwise.operations.runs.manual_runs import request_run
from support.terminal import on_terminal, without_colour


def rows(rig, **filters):
    return job_table.rows(rig.space, list_jobs(rig.space, **filters))


def test_the_steps_of_a_flow_stay_together_in_their_order(rig):
    for name in ("a", "c", "m", "z"):
        rig.add(name, every="1h", tag=["t"])
    rig.add("y", after="c")
    rig.add("b", after="y", tag=["t"])
    rig.add("x", after="c:failure")
    rig.add("join", after=["b", "z"])
    names = [row.job.name for row in rows(rig)]
    assert names == ["a", "c", "x", "y", "b", "z", "join", "m"]
    assert [row.job.name for row in rows(rig, tags=["t"])] == ["a", "c", "b", "z", "m"]
    pause_jobs(rig.space, ["m"], None)
    assert [job.name for job in paused_jobs(rig.space, 5)] == ["m"]


def test_a_retried_slot_has_one_mark(rig):
    def marks():
        return [run.status for run in rows(rig)[0].slots]

    rig.add("job", every="1h", retries=1, retry_delay="1m")
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    assert marks() == ["failed"]  # The retry that waits does not hide the failure.
    rig.live("5m", finishing=False)
    assert marks() == ["running"]
    rig.finish()
    for _ in range(10):
        assert marks() == ["failed"] * (len(marks()) - 1) + ["succeeded"]
        for length in ("55m", "5m"):
            rig.live(length, finishing=False)
            rig.finish(exit_code=1)
    assert marks() == ["failed"] * 10 and len(rig.runs("job")) == 22


def test_a_failed_one_time_job_stays_until_it_is_dealt_with(rig):
    def left(tags=None, group=None):
        return sorted(each.job.name for each in job_table.left_failed(rig.space, tags, group))

    for name in ("dismissed", "fine", "rerun", "retried"):
        rig.add(name, at="in 1m", tag=[name])
    rig.live("1m", finishing=False)
    rig.finish("fine")
    while rig.running:
        rig.finish(exit_code=1)
    assert left() == ["dismissed", "rerun", "retried"] and not list_jobs(rig.space)
    assert left(["rerun"]) == ["rerun"] and not left(group="other")
    dismiss_runs(rig.space, [], "dismissed")
    retry_run(rig.space, str(rig.runs("retried")[0].id))
    request_run(rig.space, "rerun")
    rig.step()
    assert {row.job.name for row in rows(rig)} | {*left()} == {"rerun", "retried"}
    rig.finish_everything()
    assert not left()


def test_the_table_has_more_than_the_json(cronwise):
    cronwise("add", "a", "--every", "1h", "--description", "Photos\nto the NAS", "true")
    cronwise("add", "once", "--in", "1ms", "exit 3 # " + "x" * 200)
    cronwise.daemon()
    cronwise.wait_for_run("once", "failed")
    assert [job["name"] for job in cronwise.json("list")] == ["a"]
    piped = cronwise("list")
    assert "x" * 200 in piped.stdout and "`cronwise retry 1`" in piped.stderr
    _, first, second, *_ = without_colour(on_terminal(cronwise, "list", columns=120)).splitlines()
    assert first.endswith("# Photos to the NAS")
    assert " failed " in second and "exit 3 # xx" in second and len(second) == 120
    narrow = on_terminal(cronwise, "list", columns=70)
    assert "LAST" in narrow and "COMMAND" not in narrow and "…" not in narrow
    assert cronwise("list", "--all").stdout.count("once") == 1
    cronwise("dismiss", "--job", "once")
    assert "once" not in cronwise("list").stdout
