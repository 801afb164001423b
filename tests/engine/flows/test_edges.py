from itertools import count

import pytest

from cronwise.core.errors import BadInput
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs
from cronwise.operations.runs.dead_letters import retry_run
from cronwise.operations.runs.manual_runs import kill_job, kill_run, request_run
from cronwise.store.db.database import StoreUnavailable
from support.flows import diamond, order_of, running, started, statuses, why


def test_a_diamond_runs_in_order_with_its_root_s_slot_and_trace(rig):
    diamond(rig)
    rig.live("1m", finishing=False)
    rig.jump("10s")
    rig.finish()
    assert running(rig) == ["b", "c"]
    rig.finish("b")
    assert running(rig) == ["c"]
    assert "waiting for upstream c (run 3 is running)" in why(rig, "d")[0]
    rig.finish_everything()
    assert rig.started == [(job, "2027-01-04T00:01:00Z") for job in "abcd"]
    assert len({run.trace for job in "abcd" for run in rig.runs(job)}) == 1
    assert rig.runs("d")[0].trigger == "upstream"


@pytest.mark.parametrize(
    ("result", "then"),
    [
        ({"exit_code": 0}, ["always", "success"]),
        ({"exit_code": 1}, ["always", "failure"]),
        ({"signal": 15, "stopped": "timeout"}, ["always", "failure"]),
        ({"signal": 15, "stopped": "request"}, ["always"]),
    ],
)
def test_each_kind_of_edge(rig, result, then):
    rig.add("root", every="1m")
    for edge in ("success", "failure", "always"):
        rig.add(edge, after=f"root:{edge.upper()}")
    rig.live("1m", finishing=False)
    rig.finish(**result)
    assert running(rig) == then
    for edge in {"success", "failure"} - {*then}:
        (run,) = rig.runs(edge)
        assert run.status == "skipped" and "root" in run.reason


def test_an_edge_waits_for_the_last_attempt(rig):
    rig.add("root", every="1h", retries=2)
    rig.add("good", after="root")
    rig.add("bad", after="root:failure")
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    assert rig.runs("good") == rig.runs("bad") == []
    rig.live("1m")
    assert (statuses(rig, "good"), statuses(rig, "bad")) == (["succeeded"], ["skipped"])


def test_a_failure_whose_retry_is_superseded_is_a_failure(rig):
    rig.add("root", every="1m", retries=1, retry_delay="1h")
    rig.add("bad", after="root:failure")
    rig.live("1m", finishing=False)
    rig.finish(exit_code=1)
    rig.live("1m", finishing=False)
    assert ("bad", "2027-01-04T00:01:00Z") in rig.started


def test_a_skip_goes_down_the_chain_and_why_finds_where_it_began(rig):
    diamond(rig)
    rig.add("tidy", after="d:always")
    rig.live("1m", finishing=False)
    rig.finish(exit_code=1)
    assert running(rig) == ["tidy"]
    assert rig.runs("d")[0].reason == "upstream b was skipped"
    story, causes = why(rig, "d")
    assert "run 1 of a failed" in story and "upstream" in causes


def test_slots_at_which_the_root_never_ran_are_one_row_in_each_job(rig):
    diamond(rig)
    rig.add("tidy", after="d:always")
    pause_jobs(rig.space, ["a"], None)
    rig.live("10m")
    rig.jump("1d")
    rig.step()
    for job in ("a", "b", "c", "d", "tidy"):
        assert rig.story(job) == [("skipped", "2027-01-04T00:01:00Z", 1450)]


def test_a_join_of_two_roots_runs_only_at_the_slots_that_they_share(rig):
    rig.add("often", cron="* * * * *")
    rig.add("seldom", cron="*/2 * * * *", jitter="50s")
    rig.add("between", after="seldom")
    rig.add("join", after=["often", "between"])
    rig.live("299s")
    assert statuses(rig, "join") == ["skipped", "succeeded"] * 2
    assert rig.runs("join")[0].reason == "upstream between has no run for this slot"


def test_roots_that_catch_up_differently_account_for_each_slot_of_their_join_once(rig):
    rig.add("all", cron="* * * * *", catch_up="all")
    rig.add("latest", cron="* * * * *")
    rig.add("join", after=["all", "latest"])
    rig.jump("30m")
    rig.finish_everything()
    assert [(status, slots) for status, _, slots in rig.story("join")] == [
        ("skipped", 29),
        ("succeeded", 1),
    ]


def test_a_slow_step_keeps_up_with_a_root_that_catches_up_on_everything(rig):
    rig.add("root", every="1m", catch_up="all")
    rig.add("slow", after="root")
    rig.jump("30m")
    rig.step()
    for _ in range(30):
        rig.finish("root")
    rig.finish_everything()
    assert [slot for job, slot in rig.started if job == "slow"] == [
        slot for _, slot, _ in rig.story("root")
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda rig: cancel_jobs(rig.space, ["middle"], kill=False),
        lambda rig: pause_jobs(rig.space, ["late"], None),
        lambda rig: rig.edit("late", cron="0 5 * * *"),
        lambda rig: rig.edit("middle", manual=True),
    ],
)
def test_a_join_does_not_wait_for_what_will_now_never_come(rig, change):
    rig.add("early", cron="0 1 * * *")
    rig.add("late", cron="0 1 * * *", jitter="20h")
    rig.add("middle", after="late")
    rig.add("join", after=["early", "middle"])
    rig.live("1h")
    assert statuses(rig, "join") == ["queued"]
    change(rig)
    rig.step()
    assert statuses(rig, "join") == ["skipped"]


@pytest.mark.sqlite_only
def test_a_failure_at_any_statement_neither_loses_nor_doubles_a_run(rig):
    diamond(rig)
    rig.jump("1m")
    while statuses(rig, "d") != ["succeeded"]:
        for limit in count(1):
            rig.restart()
            rig.scheduler.load()
            steps = count()
            connection = rig.daemon_space.store._db._connection
            connection.set_progress_handler(lambda s=steps, n=limit: next(s) == n, 25)
            try:
                orders = rig.scheduler.step("by-hand")
                break
            except StoreUnavailable:
                continue
        connection.set_progress_handler(None, 0)
        assert limit > 10
        rig.carry_out(orders)
        for run_id in list(rig.running)[:1]:
            rig.end(run_id)
    assert started(rig) == list("abcd")


def test_a_manual_run_starts_other_jobs_only_with_downstream(rig):
    diamond(rig, manual=True)
    request_run(rig.space, "a")
    rig.finish_everything()
    request_run(rig.space, "a", downstream=True)
    rig.finish_everything()
    request_run(rig.space, "b", downstream=True)
    rig.finish_everything()
    assert started(rig) == list("aabcdb")
    assert rig.runs("d")[-1].reason == "upstream c has no run for this slot"


def test_retry_downstream_resumes_without_repeating_and_keeps_each_job_s_retries(rig):
    diamond(rig, every="1h")
    rig.edit("d", retries=1)
    rig.live("1h", finishing=False)
    rig.finish()
    rig.finish("c")
    rig.finish("b", exit_code=1)
    retry_run(rig.space, str(rig.runs("b")[0].id), downstream=True)
    rig.step()
    rig.finish()
    rig.finish(exit_code=1)
    rig.live("1m")
    assert started(rig) == list("abcbdd")
    assert statuses(rig, "d") == ["skipped", "failed", "succeeded"]
    assert not rig.space.store.history.dead(None)


def test_a_plain_retry_goes_alone_and_the_flow_can_be_resumed_afterwards(rig):
    diamond(rig, every="1h")
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    retry_run(rig.space, "1")
    rig.finish_everything()
    assert started(rig) == list("aa")
    retry_run(rig.space, "1", downstream=True)
    rig.finish_everything()
    assert started(rig) == list("aabcd")


def test_fail_fast_stops_other_branches_spares_handlers_and_can_be_resumed(rig):
    diamond(rig, every="1h", fail_fast=True)
    rig.add("beyond", after="c")
    rig.add("tidy", after=["b:always", "c:always"])
    rig.add("unrelated", every="1h")
    rig.live("1h", finishing=False)
    rig.finish("a")
    rig.finish("b", exit_code=1)
    assert rig.told_to_stop() == [order_of(rig, "c").run]
    rig.finish("c")  # It succeeds before the signal reaches it.
    assert running(rig) == ["tidy", "unrelated"]
    rig.finish_everything()
    retry_run(rig.space, str(rig.runs("b")[0].id), downstream=True)
    rig.finish_everything()
    assert [statuses(rig, job)[-1] for job in ("b", "d", "beyond")] == ["succeeded"] * 3
    assert started(rig).count("c") == started(rig).count("tidy") == 1


def test_runs_inherit_the_root_s_priority_unless_they_have_their_own(rig):
    rig.configure(workers=1)
    rig.add("root", priority="high", **{"in": "2s"})
    rig.add("own", after="root", priority="medium")
    rig.add("heir", after="root")
    rig.add("grandchild", after="own")
    rig.add("busy", **{"in": "1s"})
    rig.add("rival", priority="low", **{"in": "2s"})
    rig.live("2s", finishing=False)
    rig.finish_everything()
    assert started(rig) == ["busy", "root", "heir", "own", "grandchild", "rival"]


def test_a_waiting_join_lends_its_priority_all_the_way_up(rig):
    rig.configure(workers=1)
    rig.add("quick", cron="1 * * * *", priority="critical")
    rig.add("humble", cron="1 * * * *", priority="lowest")
    rig.add("step", after="humble")
    rig.add("join", after=["quick", "step"])
    rig.add("rival", cron="1 * * * *", priority="high")
    rig.live("1m")
    assert started(rig) == ["quick", "humble", "step", "join", "rival"]


def test_needs_waits_for_a_recent_success_and_lends_its_priority(rig):
    rig.configure(workers=1)
    rig.add("backup", cron="1 * * * *", priority="lowest")
    rig.add("rival", cron="1 * * * *", priority="high")
    rig.add(
        "report", cron="1,5,30 * * * *", priority="critical", needs="backup", needs_within="10m"
    )
    rig.live("45m")
    assert started(rig) == ["backup", "report", "rival", "report"]
    story, causes = why(rig, "report")
    assert "a success of backup within 10m: its last was at 00:01" in story and "needs" in causes
    kill_job(rig.space, "report")
    assert statuses(rig, "report")[-1] == "cancelled"


def test_pruning_spares_what_an_unfinished_flow_needs(rig):
    rig.configure(keep_runs=1)
    diamond(rig)
    rig.live("1m", finishing=False)
    rig.finish("a")
    rig.finish("b", exit_code=0, values={"FROM": "b"})
    for _ in range(5):
        request_run(rig.space, "b")
        rig.step()
        rig.finish("b")
    rig.prune()
    assert len(rig.runs("b")) == 2
    rig.finish("c")
    assert order_of(rig, "d").env["CRONWISE_IN_FROM"] == "b"


def test_a_wrong_year_is_taken_back_downstream_too(rig):
    diamond(rig, cron="0 * * * *", catch_up="skip")
    rig.live("90m")
    rig.jump("2098-01-01T00:30:00Z")
    rig.step()
    rig.jump("2027-01-04T01:40:00Z")
    rig.live("1h")
    assert rig.story("d") == rig.story("a")
    assert statuses(rig, "d") == ["succeeded"] * 2


def test_slots_that_never_began_do_not_swallow_one_that_is_under_way_between_them(rig):
    rig.add("a", every="1m", when="check", when_timeout="0s")
    rig.add("b", after="a")
    rig.add("c", after="b")
    for exit_code in (1, 0, 1):
        rig.live("1m", finishing=False)
        rig.end_tasks(exit_code)
        rig.finish("a")
    rig.finish_everything()
    assert statuses(rig, "c") == ["skipped", "skipped", "succeeded"]


def test_pruning_spares_the_other_root_of_a_dead_one(rig):
    rig.configure(keep_runs=1)
    rig.add("a", cron="* * * * *")
    rig.add("b", cron="* * * * *")
    rig.add("join", after="a,b")
    rig.live("1m", finishing=False)
    rig.finish("b", exit_code=1)
    rig.live("5m")
    rig.prune()
    retry_run(rig.space, str(rig.runs("b")[0].id), downstream=True)
    rig.finish_everything()
    assert rig.started[-1] == ("join", "2027-01-04T00:01:00Z")


def test_why_tells_of_a_killed_run_and_of_a_retry_that_went_alone(rig):
    diamond(rig, every="1h")
    rig.live("1h", finishing=False)
    rig.finish(exit_code=1)
    assert "`retry 1 --downstream`" in why(rig, "a")[0]
    with pytest.raises(BadInput, match="retry 1 --downstream"):
        retry_run(rig.space, str(rig.runs("d")[0].id), downstream=True)
    retry_run(rig.space, "1")
    rig.finish_everything()
    assert "a has been retried alone" in why(rig, "d")[0]
    rig.jump("1s")
    kill_run(rig.space, str(request_run(rig.space, "a").id))
    assert "It was cancelled: killed by" in why(rig, "a")[0]


def test_values_pass_through_a_job_that_is_skipped(rig):
    diamond(rig)
    rig.add("tidy", after="d:always")
    rig.live("1m", finishing=False)
    rig.finish(exit_code=1, values={"DIR": "/scratch"})
    assert order_of(rig, "tidy").env["CRONWISE_IN_DIR"] == "/scratch"


def test_values_pass_through_a_job_that_is_paused(rig):
    diamond(rig)
    rig.add("tidy", after="b:always")
    pause_jobs(rig.space, ["b"], None)
    rig.live("1m", finishing=False)
    rig.finish(exit_code=0, values={"DIR": "/scratch"})
    assert order_of(rig, "tidy").env["CRONWISE_IN_DIR"] == "/scratch"
