"""Rare turns of events, in which a follower could lose a slot or get one twice."""

import pytest

from cronwise.core.errors import BadInput
from cronwise.operations.jobs.lifecycle import pause_jobs, resume_jobs
from cronwise.operations.runs.dead_letters import retry_run
from cronwise.operations.runs.manual_runs import kill_run

ZERO = "2027-01-04T00:00:00Z"


def spans(rig, job):
    return sorted(
        (r.slot // 60_000 % 1440, r.last_slot // 60_000 % 1440, r.slots) for r in rig.runs(job)
    )


def test_a_stretch_does_not_swallow_another_roots_slot(rig):
    rig.add("two", every="2m", start=ZERO, catch_up="all")
    rig.add("three", every="3m", start=ZERO, catch_up="skip")
    rig.add("join", after=["two", "three"])
    rig.add("tidy", after="join:always")
    rig.jump("450s")
    rig.finish_everything()
    assert spans(rig, "join") == [(2, 2, 1), (3, 3, 1), (4, 4, 1), (6, 6, 1)]
    assert [r.status for r in rig.runs("tidy")].count("succeeded") == 2


def test_a_row_is_not_lengthened_over_slots_in_between(rig):
    rig.add("root", every="1m", start=ZERO, overlap="queue")
    rig.add("next", after="root")
    rig.live("4m", finishing=False)
    _, second, _, fourth = rig.runs("root")
    kill_run(rig.space, str(second.id))
    kill_run(rig.space, str(fourth.id))
    rig.finish_everything()
    assert ("next", "2027-01-04T00:03:00Z") in rig.started


def test_a_roots_dead_letter_keeps_its_flow(rig):
    rig.configure(keep_runs=1)
    rig.add("root", every="1m", start=ZERO)
    rig.add("tidy", after="root:always")
    rig.live("1m", finishing=False)
    rig.finish("root", exit_code=1)
    rig.live("3m")
    rig.prune()
    retry_run(rig.space, str(rig.runs("root")[0].id), downstream=True)
    rig.finish_everything()
    assert rig.started.count(("tidy", "2027-01-04T00:01:00Z")) == 1


def test_a_nest_succeeds_once_its_failed_handler_is_not_needed(rig):
    rig.add("work", manual=True)
    rig.add("page", after="work:failure")
    rig.add("nest", **{"in": "1s"}, flow="work", retries=1, retry_delay="1s")
    rig.live("1s", finishing=False)
    rig.finish("work", exit_code=1)
    rig.finish("page", exit_code=1)
    rig.live("5s")
    assert [r.status for r in rig.runs("nest")] == ["failed", "succeeded"]


def test_a_stretch_of_paused_slots_is_not_retried(rig):
    rig.add("root", every="1m", start=ZERO, overlap="queue")
    rig.add("next", after="root")
    rig.live("2m", finishing=False)
    pause_jobs(rig.space, ["root"], None)
    rig.live("2m")
    resume_jobs(rig.space, ["root"])
    assert spans(rig, "root")[-1] == (2, 4, 3)
    with pytest.raises(BadInput):
        retry_run(rig.space, str(rig.runs("root")[-1].id), downstream=True)


def test_a_nests_dead_letter_keeps_the_flow_in_it(rig):
    rig.configure(keep_runs=1)
    rig.add("first", manual=True)
    rig.add("second", after="first")
    rig.add("nest", every="1m", start=ZERO, flow="first", timeout="10s")
    rig.live("1m", finishing=False)
    rig.finish("first")
    rig.live("20s", finishing=False)
    rig.finish("second", signal=15, stopped="request")
    rig.live("3m")
    rig.prune()
    retry_run(rig.space, str(rig.runs("nest")[0].id))
    rig.finish_everything()
    assert rig.started.count(("first", "2027-01-04T00:01:00Z")) == 1


def test_a_skip_is_kept_while_another_root_is_running(rig):
    rig.configure(keep_runs=1)
    rig.add("quick", every="1m", start=ZERO)
    rig.add("slow", every="1m", start=ZERO, overlap="queue")
    rig.add("join", after=["quick:failure", "slow"])
    rig.add("tidy", after="join:always")
    for _ in range(3):
        rig.live("1m", finishing=False)
        rig.finish("quick")
        rig.finish("tidy")
    rig.prune()
    rig.finish_everything()
    assert rig.started.count(("tidy", "2027-01-04T00:01:00Z")) == 1
