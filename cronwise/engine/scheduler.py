"""One pass of the daemon: record results, admit due slots, and claim runs for free workers.

It never sleeps and reads no clock but the workspace's, so tests step it by hand.
"""

from cronwise.core.errors import BrokenJob
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import PRIORITIES
from cronwise.core.model.origin import Origin
from cronwise.core.policy.pace import Pace
from cronwise.core.policy.priority import DEFAULT_PRIORITY, priority_of
from cronwise.core.time.durations import HOUR, SECOND
from cronwise.engine.claiming_ahead import claim_ahead
from cronwise.engine.clock_repair import observe_clock
from cronwise.engine.collector import Collector
from cronwise.engine.deferred_steps import DeferredSteps
from cronwise.engine.dispatch import Dispatcher
from cronwise.engine.due_heap import DueHeap
from cronwise.engine.flows.follow_ups import follow_up
from cronwise.engine.runs.admission import Moment, admit
from cronwise.engine.waits import check_waiting_runs, next_check_at
from cronwise.engine.workspace import Workspace
from cronwise.engine.zone_repair import ZoneRepair
from cronwise.host.processes import boot_identity
from cronwise.runner.orders import Start

_JOBS_PER_PASS, _JOBS_PER_BUSY_PASS = 200, 25
_RETRY_BROKEN_JOB = 5 * SECOND
_AGEING_INTERVAL = 5 * SECOND  # Ageing reads the whole queue.


def _priority(job: Job) -> int:
    try:
        return priority_of(job.spec, Origin.schedule(0))
    except BrokenJob:
        return DEFAULT_PRIORITY


class Scheduler:
    def __init__(
        self,
        space: Workspace,
        collector: Collector,
        boot: str | None = None,
        claims_ahead: bool = False,
    ) -> None:
        self._space = space
        self._boot = (boot or boot_identity()) if space.deployment.is_local else None
        self._zone: str | None = None
        self._heap = DueHeap()
        self._heap_is_stale = True
        self._loaded_change = 0
        self._broken: set[int] = set()
        self._observed_at: int | None = None
        self._aged_at = 0
        self._next_check: int | None = None  # When to check runs that wait for a time or a token.
        self._dispatcher = Dispatcher(space)
        self._pace = Pace() if claims_ahead and space.deployment.is_local else None
        self._look_at_queue = True
        self._deferred = DeferredSteps(space)
        self.collector = collector
        self.zone_repair = ZoneRepair(space.store)
        self.draining = False
        self.has_started_any = False  # In the last step, here or on a worker.

    @property
    def next_due(self) -> int | None:
        if self.draining:
            return None
        slot = 0 if self._heap_is_stale else self._heap.earliest()
        return min(
            (at for at in (slot, self._next_check, self._deferred.due_at) if at is not None),
            default=None,
        )

    @property
    def has_more(self) -> bool:
        """Whether another pass would find work, even if nothing else happened."""
        return self._look_at_queue or self.zone_repair.is_under_way

    @property
    def is_pool_full(self) -> bool:
        return self._dispatcher.is_pool_full

    def step(self, runner: str | None) -> list[Start]:
        """Returns the orders for `runner`. If it raises, nothing was changed or lost."""
        store, self.has_started_any = self._space.store, False
        if store.changed_elsewhere():
            self._look_at_queue = True
            self._deferred.look()
            self._dispatcher.forget_settings()
            self._load_changes()
            if self._space.deployment.is_local:  # A command may have started runs by itself.
                self.collector.discover()
        if self._heap_is_stale or self._zone != self._own_zone():
            self.load()
        for job in self.zone_repair.step():
            self._heap.push(job.due_at or 0, job.id, _priority(job))
        has_results = self.collector.read()
        if not (has_results or self._look_at_queue or self._is_pass_due(self._space.clock())):
            return []

        due_jobs: list[int] = []
        planned: list[tuple[int | None, Job]] = []
        try:
            with store.transaction():
                now = self._space.clock()
                self.collector.record(now)
                if admitting := self._is_pass_due(now):
                    moment = self._begin(now)
                    due_jobs = self._heap.pop_due(now, self._batch_size())
                    jobs = store.jobs.these(due_jobs)
                    if len(jobs) > 1:
                        moment = moment._replace(idle=store.queue.idle_among(jobs))
                    in_order = (jobs[n] for n in due_jobs if n in jobs)
                    planned = [(self._admit(job, moment), job) for job in in_order]
                self._look_at_queue, self._next_check = False, None
                orders = self._dispatch(runner, now) if runner and not self.draining else []
        except BaseException:
            for job_id in due_jobs:  # They were first in line, and stay so.
                self._heap.push(0, job_id, len(PRIORITIES) - 1)
            self._look_at_queue = True
            raise
        for due, job in planned:
            if due is not None:
                self._heap.push(due, job.id, _priority(job))
        if admitting:
            self._observed_at = now
        return orders

    def after_step(self) -> None:
        """Do the part of a pass that can wait until the runner has its orders."""
        if not self.draining and self._deferred.step_if_due():
            self._look_at_queue = True
        self.collector.committed()

    def look_at_queue(self) -> None:
        self._look_at_queue = True

    def _own_zone(self) -> str | None:
        return self._space.system_zone() if self._space.deployment.is_local else None

    def _batch_size(self) -> int:
        """How many due jobs to admit in one pass.

        A large batch gives priorities more runs to choose from, but keeps freed workers waiting.
        """
        if self.draining:
            return 0
        return _JOBS_PER_BUSY_PASS if self._dispatcher.is_pool_full else _JOBS_PER_PASS

    def _is_pass_due(self, now: int) -> bool:
        due = self.next_due
        unobserved = self._observed_at is None or abs(now - self._observed_at) > HOUR
        return unobserved or (due is not None and due <= now)

    def load(self) -> None:
        jobs = self._space.store.jobs
        change, zone = jobs.latest_change(), self._own_zone()
        # Emptied first, so that the old one is freed before the new one is built.
        self._heap, self._heap_is_stale = DueHeap(), True
        self._heap = DueHeap(jobs.due_times(None, zone, self._boot))
        self._heap_is_stale, self._loaded_change, self._zone = False, change, zone

    def _load_changes(self) -> None:
        was_stale, self._heap_is_stale = self._heap_is_stale, True  # Until this has succeeded.
        if was_stale or self._heap.worth_rebuilding:
            return
        jobs = self._space.store.jobs
        change = jobs.latest_change()
        for entry in jobs.due_times(self._loaded_change, self._zone, self._boot):
            self._heap.push(*entry)
        self._heap_is_stale, self._loaded_change = False, change

    def _begin(self, now: int) -> Moment:
        store, config = self._space.store, self._space.config
        clock = store.clock(now)
        readings = [now]
        if self._observed_at is None:
            # Commands may have read a wrong clock while no daemon was there to see it.
            store.waiting.reset_future_times(now)
            latest = store.jobs.latest_cursor()
            readings[:0] = [latest] if latest is not None and latest > clock.seen else []
        for reading in readings:
            clock, corrected = observe_clock(store, clock, reading)
            if corrected:
                store.changes.any_job = True  # Roots get another origin, which joins must learn.
                self.load()
                self._heap_is_stale = True  # Reload later too, in case this is rolled back.
        return Moment(now, Origin.schedule(clock.corrections), config, self._zone, self._boot)

    def _admit(self, job: Job, moment: Moment) -> int | None:
        """Returns when the job is next due."""
        store = self._space.store
        try:
            timetable = job.timetable()
        except BrokenJob as problem:
            if job.id not in self._broken:
                self._broken.add(job.id)
                store.events.add(moment.now, "job.broken", job.id, job.name, reason=str(problem))
            return moment.now + _RETRY_BROKEN_JOB
        self._broken.discard(job.id)
        self.zone_repair.before_admitting(job, timetable)
        admit(store, job, timetable, moment)
        return job.due_at

    def _dispatch(self, runner: str, now: int) -> list[Start]:
        """Start the runs that can start.

        Follow-ups run after each step, so that the next step sees the runs that became ready.
        """
        store, config = self._space.store, self._space.config
        follow_up(store, config, now)
        if abs(now - self._aged_at) >= min(_AGEING_INTERVAL, config.ageing // 10):
            store.lanes.age(now, config.ageing)
            self._aged_at = now
        tasks, next_look = [], store.waiting.next_look()
        if next_look is not None and next_look <= now:
            tasks = check_waiting_runs(self._space, runner, now)
            follow_up(store, config, now)
            next_look = next_check_at(store)
        orders = self._dispatcher.start(runner, now)
        if self._pace:
            self._pace.note_ends(self.collector.ends_recorded, now)
            if self._dispatcher.is_pool_full and (most := self._pace.runs_ahead(config.workers)):
                orders += claim_ahead(self._space, runner, most, now)
        self._look_at_queue = follow_up(store, config, now)
        times = (next_look, self._dispatcher.wake_at)
        self._next_check = min((at for at in times if at is not None), default=None)
        self.has_started_any = bool(orders or tasks)
        return self._space.deployment.hand_over(orders + tasks)
