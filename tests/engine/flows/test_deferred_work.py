from collections import Counter

import pytest

from cronwise.background.settle import settle_without_daemon
from cronwise.engine.flows.graph import RUNS_PER_STEP
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs
from cronwise.operations.runs.backfills import BackfillRequest, cancel_backfill, start_backfill
from support.flows import started, statuses, steps_under_the_lock

HOUR = 3_600_000
CHAIN = ["a", "b", "c", "d", "e"]


@pytest.fixture
def chain(rig):
    rig.configure(workers=2)
    rig.apply({"a": {"every": "1h"}} | {n: {"after": CHAIN[i]} for i, n in enumerate(CHAIN[1:])})


def start(rig, slots):
    request = BackfillRequest(rig.now - slots * HOUR, rig.now - 1, True, slots)
    return start_backfill(rig.space, "a", request)


def kill_commands_after_their_first_commit(rig):
    rig.space.finish_deferred_work = lambda: None


def assert_each_slot_has_one_row(rig, slots):
    for job in CHAIN:
        rows = rig.runs(job)
        assert len({run.slot for run in rows}) == sum(run.slots for run in rows) == slots
        assert all(run.finished_at for run in rows)
    backfill = rig.space.store.backfills.get(1)
    assert (backfill.state, backfill.ended, backfill.open_slots) == ("cancelled", slots, [])
    assert backfill.finished_at and not rig.space.store.deferred.all()


@pytest.mark.sqlite_only
@pytest.mark.parametrize("whole_job", [False, True])
def test_cancelling_is_linear_and_its_transactions_do_not_grow(rig, chain, whole_job):
    def cancel(slots):
        rig.add("a", replacing=True, every="1h")
        made = start(rig, slots)
        if whole_job:
            return steps_under_the_lock(rig.space, lambda: cancel_jobs(rig.space, ["a"], False))
        return steps_under_the_lock(rig.space, lambda: cancel_backfill(rig.space, str(made.id)))

    few, many = cancel(40), cancel(400)
    assert sum(many) <= 12 * sum(few)
    assert max(many) <= 2 * max(few)


@pytest.mark.parametrize("whole_job", [False, True])
def test_nothing_more_starts_and_a_daemon_finishes_a_killed_cancellation(rig, chain, whole_job):
    start(rig, 120)
    rig.step()
    kill_commands_after_their_first_commit(rig)
    cancel_jobs(rig.space, ["a"], kill=False) if whole_job else cancel_backfill(rig.space, "1")
    assert "queued" in statuses(rig, "a")
    rig.restart()
    rig.live("10s")
    assert Counter(started(rig)) == dict.fromkeys(CHAIN if whole_job else "a", 2)
    assert_each_slot_has_one_row(rig, 120)


def test_a_run_that_ends_before_its_slot_is_halted_starts_no_other(rig, chain):
    rig.configure(workers=60)
    start(rig, 60)
    rig.step()
    kill_commands_after_their_first_commit(rig)
    cancel_backfill(rig.space, "1")
    rig.finish()
    rig.live("10s")
    assert started(rig) == ["a"] * 60
    assert_each_slot_has_one_row(rig, 60)


@pytest.mark.sqlite_only
def test_with_no_daemon_the_next_command_finishes_it(rig, chain):
    start(rig, 60)
    kill_commands_after_their_first_commit(rig)
    cancel_backfill(rig.space, "1")
    settle_without_daemon(rig.daemon_space)
    assert_each_slot_has_one_row(rig, 60)


def test_a_pause_drops_a_long_queue_in_steps(rig, chain):
    rig.edit("a", catch_up="all", catch_up_limit=60)
    rig.jump("60h")
    rig.step()
    kill_commands_after_their_first_commit(rig)
    pause_jobs(rig.space, ["a"], None)
    assert "queued" in statuses(rig, "a")
    rig.live("10s")
    assert started(rig) == CHAIN
    assert [sum(run.slots for run in rig.runs(job)) for job in CHAIN] == [60] * len(CHAIN)


def test_a_wide_backfill_is_admitted_in_steps(rig, chain):
    kill_commands_after_their_first_commit(rig)
    assert len(start(rig, 250).open_slots) == RUNS_PER_STEP
    rig.live("2s", finishing=False)
    assert len({run.slot for run in rig.runs("a")}) == len(rig.runs("a")) == 250


def test_joins_are_reviewed_in_steps_after_a_job_changes(rig):
    rig.configure(workers=250)
    fast_and_slow = {"a": {"every": "1h"}, "fast": {"after": "a"}, "slow": {"after": "a"}}
    rig.apply(fast_and_slow | {"join": {"after": ["fast", "slow"]}})
    start(rig, 120)
    rig.step()
    rig.finish("a")
    rig.finish("fast")
    before = rig.space.store._db.transactions
    rig.edit("join", manual=True)
    assert rig.space.store._db.transactions == before + 2
    assert statuses(rig, "join") == ["skipped"] * 120
