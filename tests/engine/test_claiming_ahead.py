"""Runs that are claimed before a worker is free, one case at a time and then in any order."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from cronwise.core.model.limits import Group, Resource
from cronwise.core.policy.pace import START_WITHIN
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs
from cronwise.operations.runs.manual_runs import request_run
from support.rig import Rig

pytestmark = [pytest.mark.own_rig, pytest.mark.one_machine_only("a cluster claims nothing ahead")]

WORKERS, JOBS = 2, 24


def begin_a_burst(rig, extra=(), **options):
    """Returns once enough runs have ended for the daemon to claim ahead."""
    rig.configure(workers=WORKERS)
    rig.claims_ahead = True
    rig.restart()
    rig.apply({f"job-{n}": {"cron": "1 0 * * *", **options} for n in range(JOBS)} | dict(extra))
    rig.jump("1m")
    rig.step()
    for _ in range(3):
        rig.finish()
        rig.start_those_ahead()
    rig.step()


def ahead(rig):
    return [claim for claim in rig.space.store.queue.claims() if claim.is_ahead]


def test_they_start_as_workers_become_free_without_the_daemon(rig):
    begin_a_burst(rig)
    first, *_ = waiting = ahead(rig)
    assert len(rig.running) == WORKERS and len(waiting) == 2
    assert first.id not in [event.run_id for event in rig.events() if event.kind == "run.started"]
    rig.jump("10ms")
    rig.end(next(iter(rig.running)))
    rig.start_those_ahead()
    assert first.id in rig.running and len(rig.running) == WORKERS
    rig.jump("1s")
    rig.step()
    (run,) = rig.runs(first.job)
    assert (run.state, run.started_at) == ("running", first.started_at + 10)


def test_they_are_handed_back_in_time_for_a_more_important_run(rig):
    begin_a_burst(rig, {"urgent": {"manual": True, "priority": "critical"}})
    request_run(rig.space, "urgent")
    rig.now += START_WITHIN + 1
    rig.start_those_ahead()
    rig.now += 100
    rig.end(next(iter(rig.running)))
    rig.step()
    assert rig.started[-1][0] == "urgent" and not ahead(rig)
    assert "run.requeued" not in {event.kind for event in rig.events()}


@pytest.mark.parametrize(
    "options", [{"resource": ["wide"]}, {"overlap": "allow", "max_running": 2}, {"group": "few"}]
)
def test_a_run_that_needs_more_than_a_worker_is_not_claimed_ahead(rig, options):
    with rig.space.change():
        rig.space.store.limits.save_resource(Resource("wide", 50))
        rig.space.store.limits.set_groups([Group("few", workers=50)])
    begin_a_burst(rig, **options)
    assert len(rig.running) == WORKERS and not ahead(rig)


def test_one_that_is_paused_or_cancelled_meanwhile_is_not_queued_again(rig):
    begin_a_burst(rig)
    paused, cancelled = (claim.job for claim in ahead(rig))
    pause_jobs(rig.space, [paused], None)
    cancel_jobs(rig.space, [cancelled], kill=False)
    rig.now += START_WITHIN + 1
    rig.start_those_ahead()
    rig.step()
    assert [rig.runs(job)[0].status for job in (paused, cancelled)] == ["skipped", "cancelled"]


class Burst(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(prefix="cronwise-model-"))
        self.rig = Rig(self.folder)
        begin_a_burst(self.rig)

    @rule(count=st.integers(1, WORKERS))
    def runs_end(self, count):
        for run_id in list(self.rig.running)[:count]:
            self.rig.end(run_id)
        self.rig.start_those_ahead()

    @rule(length=st.sampled_from([-START_WITHIN - 1, 1, 20, START_WITHIN + 1]))
    def time_passes(self, length):
        self.rig.now += length
        self.rig.start_those_ahead()

    @rule()
    def the_daemon_works(self):
        self.rig.step()

    @rule()
    def the_daemon_is_restarted(self):
        self.rig.restart()

    @invariant()
    def the_pool_and_the_slots_hold(self):
        assert len(self.rig.running) <= WORKERS
        assert len(set(self.rig.started)) == len(self.rig.started)

    def teardown(self):
        rig = self.rig
        for _ in range(2 * JOBS):
            rig.jump("1s")
            rig.start_those_ahead()
            rig.finish()
        runs = [run for n in range(JOBS) for run in rig.runs(f"job-{n}")]
        starts = Counter(event.run_id for event in rig.events() if event.kind == "run.started")
        rig.close()
        shutil.rmtree(self.folder)
        assert [run.status for run in runs] == ["succeeded"] * JOBS and len(rig.started) == JOBS
        assert starts == {run.id: 1 for run in runs}


TestBurst = Burst.TestCase
TestBurst.settings = settings(max_examples=20, stateful_step_count=30)
