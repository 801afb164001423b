"""The real scheduler and store, under any order of events, against a model that lists each slot."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from cronwise.core.time.instants import format_instant
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs, resume_jobs
from cronwise.store.db.database import StoreLocked
from support.rig import Rig

pytestmark = pytest.mark.own_rig

WORKERS, GRACE, CATCH_UP_LIMIT, MAX_QUEUED, MAX_RUNNING = 3, 1500, 3, 2, 2
PRIORITIES = ["low", "medium", "critical"]

intervals = st.sampled_from([1000, 3000, 7000])
priorities = st.sampled_from(PRIORITIES)
definitions = st.fixed_dictionaries(
    {
        "interval": intervals,
        "priority": priorities,
        "catch_up": st.sampled_from(["skip", "latest", "all"]),
        "overlap": st.sampled_from(["skip", "queue", "replace", "allow"]),
    }
)
any_one = st.integers(0, 11)


@dataclass
class Unfinished:
    slot: int
    late: bool
    is_held: bool = True
    stopping: bool = False


@dataclass
class ModelJob:
    name: str
    phase: int  # Each job has its own, so that no two share a slot and order has no ties.
    cursor: int
    interval: int
    priority: str
    catch_up: str
    overlap: str
    state: str = "active"
    fate: dict[int, str] = field(default_factory=dict)  # The status of each slot.
    unfinished: list[Unfinished] = field(default_factory=list)

    def take_due(self, now):
        first = self.cursor + self.interval - (self.cursor - self.phase) % self.interval
        slots = list(range(first, now + 1, self.interval))
        self.cursor = max([self.cursor, *slots])
        return slots

    def account_as_not_run(self, now):
        for slot in self.take_due(now):
            self.fate[slot] = "missed" if self.state == "active" else "skipped"

    def admit(self, now):
        if self.state == "paused":
            self.account_as_not_run(now)
        if self.state != "active" or not (late := self.take_due(now)):
            return
        on_time = [late.pop()] if now - late[-1] <= GRACE else []
        self.fate |= dict.fromkeys(late, "missed")
        wanted = {"skip": 0, "latest": 1 - len(on_time), "all": CATCH_UP_LIMIT}[self.catch_up]
        for slot in late[::-1][:wanted][::-1] + on_time:
            self._queue(slot, slot not in on_time)

    def _queue(self, slot, late):
        in_line = self._is_catching_up() or (late and self.catch_up == "all")
        full = {
            "skip": bool(self.unfinished),
            "queue": len(self.having("queued")) >= MAX_QUEUED,
            "replace": False,
            "allow": len(self.unfinished) >= MAX_RUNNING,
        }[self.overlap]
        if full and not in_line:
            self.fate[slot] = "skipped"
            return
        if self.overlap == "replace" and not in_line:
            self.end(self.having("queued"), "cancelled")
            for run in self.unfinished:
                run.stopping = True
        self.unfinished.append(Unfinished(slot, late))
        self.fate[slot] = "queued"
        self._release()

    def _is_catching_up(self):
        return self.catch_up == "all" and any(run.late for run in self.unfinished)

    def _release(self):
        at_once = MAX_RUNNING if self.overlap == "allow" and not self._is_catching_up() else 1
        for run in self.unfinished[:at_once]:
            run.is_held = False

    def having(self, status):
        return [run for run in self.unfinished if self.fate[run.slot] == status]

    def ready(self):
        return [run for run in self.having("queued") if not run.is_held]

    def end(self, runs, status):
        for run in runs:
            self.unfinished.remove(run)
            self.fate[run.slot] = status
        self._release()


class SchedulerAgainstModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(prefix="cronwise-model-"))
        self.rig = Rig(self.folder, workers=WORKERS, grace=GRACE, ageing=10**12)
        self.jobs = []
        self.intervals = {}  # By revision, to list the slots of a row that stands for several.
        self.results = []  # Known to the runner, but not yet to the daemon.

    def teardown(self):
        self.rig.close()
        shutil.rmtree(self.folder)

    def job(self, number):
        return self.jobs[number % len(self.jobs)]

    @initialize(first=st.lists(definitions, min_size=2, max_size=4))
    def start(self, first):
        for definition in first:
            self.add(definition)

    @rule(definition=definitions)
    def add(self, definition):
        job = ModelJob(f"job-{len(self.jobs)}", len(self.jobs), self.rig.now, **definition)
        self.jobs.append(job)
        stored = self.rig.add(
            job.name,
            every=f"{job.interval}ms",
            start=format_instant(job.phase),
            priority=job.priority,
            catch_up=job.catch_up,
            overlap=job.overlap,
            catch_up_limit=CATCH_UP_LIMIT,
            max_queued=MAX_QUEUED,
            max_running=MAX_RUNNING,
        )
        self.intervals[stored.revision] = job.interval

    @rule(number=any_one, interval=intervals, priority=priorities)
    def edit(self, number, interval, priority):
        job, now = self.job(number), self.rig.now
        stored = self.rig.edit(job.name, every=f"{interval}ms", priority=priority)
        self.intervals[stored.revision] = interval
        if interval != job.interval:
            job.account_as_not_run(now)
            job.cursor = max(job.cursor, now)
        job.interval, job.priority = interval, priority

    @rule(number=any_one, request=st.sampled_from(["paused", "cancelled"]))
    def stop_or_resume(self, number, request):
        job, now = self.job(number), self.rig.now
        job.account_as_not_run(now)
        if job.state != "active":
            resume_jobs(self.rig.space, [job.name])
            job.state, job.cursor = "active", max(job.cursor, now)
        elif request == "paused":
            pause_jobs(self.rig.space, [job.name], None)
            job.end(job.having("queued"), "skipped")
            job.state = request
        else:
            cancel_jobs(self.rig.space, [job.name], kill=False)
            job.end(job.having("queued"), "cancelled")
            job.state = request

    @rule(length=st.sampled_from([-4000, -500, 1, 1000, 1500, 1501, 5000, 30_000]))
    def move_the_clock(self, length):
        self.rig.now += length

    @rule()
    def restart_the_daemon(self):
        self.rig.restart()

    @rule()
    def meet_a_locked_database(self):
        with self.rig.space.store.transaction(), suppress(StoreLocked):
            assert self.rig.scheduler.step("by-hand") == []

    @precondition(lambda self: self.rig.running)
    @rule(number=any_one, exit_code=st.sampled_from([0, 1]))
    def end_a_run(self, number, exit_code):
        order = list(self.rig.running.values())[number % len(self.rig.running)]
        job, run = self.find(order)
        stopped = "request" if run.stopping else None
        self.rig.end(order.run, exit_code=exit_code, stopped=stopped)
        status = "cancelled" if stopped else "failed" if exit_code else "succeeded"
        self.results.append((job, run, status))

    @rule(waits=st.lists(st.sampled_from([0, 500, 1000, 3000]), min_size=1, max_size=3))
    def let_the_daemon_work(self, waits):
        for wait in waits:
            self.rig.now += wait
            self.rig.step()
            self.step_the_model()
            stopping = [
                run for run, order in self.rig.running.items() if self.find(order)[1].stopping
            ]
            assert self.rig.told_to_stop() == sorted(stopping)

    def step_the_model(self):
        while self.results:
            job, run, status = self.results.pop()
            job.end([run], status)
        for job in self.jobs:
            job.admit(self.rig.now)
        free = WORKERS - sum(len(job.having("running")) for job in self.jobs)
        ready = [(job, run) for job in self.jobs for run in job.ready()]
        ready.sort(key=lambda each: (-PRIORITIES.index(each[0].priority), each[1].slot))
        for job, run in ready[:free]:
            job.fate[run.slot] = "running"

    def find(self, order):
        (job,) = [job for job in self.jobs if job.name == order.env["CRONWISE_JOB"]]
        slot = order.env["CRONWISE_SCHEDULED_AT"]
        (run,) = [run for run in job.unfinished if format_instant(run.slot) == slot]
        return job, run

    @invariant()
    def each_slot_has_the_models_fate(self):
        for job in self.jobs:
            rows = [
                (run.slot + index * self.intervals[run.revision], run.status)
                for run in self.rig.runs(job.name)
                for index in range(run.slots)
            ]
            assert sorted(rows) == sorted(job.fate.items())

    @invariant()
    def nothing_starts_twice(self):
        assert len(set(self.rig.started)) == len(self.rig.started)


TestSchedulerAgainstModel = SchedulerAgainstModel.TestCase
TestSchedulerAgainstModel.settings = settings(max_examples=30, stateful_step_count=50)
