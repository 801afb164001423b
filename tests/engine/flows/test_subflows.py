import pytest

from cronwise.core.errors import BadInput
from cronwise.operations.jobs.lifecycle import pause_jobs
from cronwise.operations.runs.dead_letters import retry_run
from cronwise.operations.runs.manual_runs import kill_job, request_run
from support.flows import diamond, order_of, running, started, statuses, why


def nest(rig, depth, **outermost):
    diamond(rig, manual=True)
    inner = "a"
    for level in range(depth - 1):
        rig.add(f"level-{level}", manual=True, flow=inner)
        inner = f"level-{level}"
    rig.add("outer", flow=inner, **({"every": "1h"} | outermost))
    rig.add("then", after="outer")
    rig.live("1h", finishing=False)


def test_flows_nest_five_deep_on_one_worker_and_pass_values_out(rig):
    rig.configure(workers=1)
    nest(rig, 5)
    assert "In its flow, level-3 is running" in why(rig, "outer")[0]
    for _ in "abcd":
        assert statuses(rig, "outer") == ["running"]
        rig.finish(exit_code=0, values={"LAST": running(rig)[0]})
    assert order_of(rig, "then").env["CRONWISE_IN_LAST"] == "d"
    assert rig.started == [(job, "2027-01-04T01:00:00Z") for job in (*"abcd", "then")]
    assert rig.runs("d")[0].trace == rig.runs("outer")[0].trace


def test_killing_the_outer_one_kills_the_inner_and_starts_nothing_more(rig):
    nest(rig, 5)
    rig.add("tidy", after="b:always")
    rig.finish()
    kill_job(rig.space, "outer")
    rig.step()
    assert rig.told_to_stop() == sorted(rig.running)
    assert statuses(rig, "outer") == ["running"]
    rig.finish(signal=15, stopped="request")
    assert not rig.running
    assert statuses(rig, "outer") == statuses(rig, "level-0") == ["cancelled"]
    assert statuses(rig, "tidy") == statuses(rig, "d") == statuses(rig, "then") == ["skipped"]


def test_its_timeout_stops_it_and_its_retry_goes_on_from_there(rig):
    nest(rig, 2, timeout="10m", retries=1)
    rig.finish()
    rig.finish("b")
    rig.live("10m", finishing=False)
    assert rig.told_to_stop() == [order_of(rig, "c").run]
    rig.finish(signal=15, stopped="request")
    rig.live("1m")
    assert statuses(rig, "outer") == ["timed_out", "succeeded"]
    assert started(rig) == [*"abccd", "then"]


def test_it_fails_as_its_flow_does_and_an_inner_run_resumes_it(rig):
    nest(rig, 3)
    rig.finish()
    key = order_of(rig, "c").env["CRONWISE_RUN_KEY"]
    rig.finish("c", exit_code=7)
    assert statuses(rig, "outer") == ["running"]
    rig.finish()
    (outer,) = rig.runs("outer")
    assert (outer.status, outer.exit_code) == ("failed", 7)
    retry_run(rig.space, str(rig.runs("c")[0].id), downstream=True)
    rig.step()
    assert order_of(rig, "c").env["CRONWISE_RUN_KEY"] == key
    rig.finish_everything()
    assert started(rig) == [*"abccd", "then"]
    assert not rig.space.store.history.dead(None)


def test_a_flow_with_a_paused_job_has_not_succeeded(rig):
    nest(rig, 1)
    pause_jobs(rig.space, ["c"], None)
    rig.finish_everything()
    assert statuses(rig, "outer") == statuses(rig, "then") == ["skipped"]


def test_a_root_that_is_busy_is_waited_for_not_skipped(rig):
    rig.add("root", manual=True)
    rig.add("outer", manual=True, flow="root")
    for job in ("root", "outer"):
        request_run(rig.space, job)
        rig.step()
    assert running(rig) == ["root"]
    rig.finish_everything()
    assert statuses(rig, "root") == ["succeeded"] * 2
    assert statuses(rig, "outer") == ["succeeded"]


def test_a_retry_repeats_nothing_even_after_pruning(rig):
    rig.configure(keep_runs=1)
    nest(rig, 1, timeout="1m")
    rig.finish()
    rig.live("1m", finishing=False)
    rig.finish(signal=15, stopped="request")
    for _ in range(2):
        request_run(rig.space, "a")
        rig.finish_everything()
    rig.prune()
    retry_run(rig.space, "1")
    rig.step()
    assert running(rig) == ["b", "c"]


def test_nothing_in_a_flow_may_wait_for_its_end(rig):
    nest(rig, 2)
    with pytest.raises(BadInput, match="cycle"):
        rig.edit("d", needs="then")


def test_correcting_the_clock_does_not_time_it_out(rig):
    rig.step()
    rig.jump("2098-01-01T00:00:00Z")
    nest(rig, 1, timeout="4h")
    rig.jump("2027-01-04T00:30:00Z")
    rig.live("1m", finishing=False)
    assert not rig.told_to_stop()
