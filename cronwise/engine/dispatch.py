"""Choosing queued runs and claiming them. A claim is committed before the runner is told."""

from collections.abc import Iterable

from cronwise.core.jobs.spec import decode_spec
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.lanes import Lane
from cronwise.core.model.limits import Bucket, Group
from cronwise.core.model.nodes import FOR_WORKERS
from cronwise.core.model.outputs import LARGEST_INPUT
from cronwise.core.model.run import Outcome, Status
from cronwise.core.policy.capacity import Capacity, Shortage
from cronwise.core.policy.delays import Delays
from cronwise.core.policy.fair_share import FairShare
from cronwise.core.policy.lanes import Candidate
from cronwise.core.time.durations import SECOND
from cronwise.engine.contenders import Contenders
from cronwise.engine.flows.withdrawal import withdrawn_among
from cronwise.engine.orders import run_order
from cronwise.engine.reserve import RESERVE, Reserve
from cronwise.engine.runs.transitions import add_start_event, finish
from cronwise.engine.workspace import Workspace
from cronwise.runner.orders import Start
from cronwise.store.queue import Ready
from cronwise.store.values import decode_values

_ALL = 10**9
_MOST_REMEMBERED = 10_000


class Dispatcher:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._fair_share = FairShare()
        self._groups: dict[str, Group] | None = None
        # The latest shortage of each lane, and when it was seen.
        self._shortages: dict[Lane, tuple[Shortage, int]] = {}
        self._kept_from_reserve: set[int] = set()  # Runs that found only reserved workers free.
        self._starts_full_at = 0.0
        self._delays = Delays()
        self.is_pool_full = False  # After the last round.
        self.wake_at: int | None = None  # When another run may start, even if none ends.

    def forget_settings(self) -> None:
        self._groups = None

    def start(self, runner: str, now: int, among: list[int] | None = None) -> list[Start]:
        """Call in a transaction, and send the orders only once it has committed."""
        store = self._space.store
        chosen, capacity = self.choose(now, among)
        if withdrawn := withdrawn_among(store, [each.id for each in chosen]):
            chosen = [each for each in chosen if each.id not in withdrawn]
        if not chosen:
            self._note_round(capacity)
            return []
        for name in {name for each in chosen for name in each.lane.resources}:
            if capacity.resource(name).rate:
                store.limits.save_resource(capacity.resource(name))
        orders, ids = [], [each.id for each in chosen]
        store.queue.claim(ids, runner if self._space.deployment.is_local else FOR_WORKERS, now)
        for candidate, run in zip(chosen, store.queue.ready(ids), strict=True):
            if starts := self._start_rate_limit():
                self._starts_full_at = starts.take(now).full_at
            waited_for = self._waited_for(candidate)
            waited_for = waited_for or self._delays.other_than_workers(candidate.since, now)
            orders += self._begin(run, runner, waited_for, now)
        self._note_round(capacity)
        if (starts := self._start_rate_limit()) and not starts.tokens(now):
            self.wake_at = starts.next_token_at(now)
        return orders

    def _note_round(self, capacity: Capacity) -> None:
        starts, now = self._start_rate_limit(), capacity.now
        is_limited = starts is not None and not starts.tokens(now)
        self.is_pool_full = capacity.free_workers <= 0
        self._delays.note_round(now, self.is_pool_full, is_limited)

    def choose(self, now: int, among: list[int] | None = None) -> tuple[list[Candidate], Capacity]:
        """Choose the runs to start, without storing anything.

        With `among`, only those runs are considered, and other runs do not count against the pool.
        """
        store = self._space.store
        if self._groups is None:
            self._groups = store.limits.groups()
        capacity = Capacity(now, self._space.config.workers, self._groups)
        capacity.count(store.lanes.running())
        capacity.limit_to(self._space.deployment.seats(now))
        if among is not None:
            capacity.workers += capacity.busy.total() - store.queue.busy_workers(among)
        reserve = Reserve(store, capacity)
        contenders = Contenders(store, capacity, reserve.admits, among)
        starts = self._start_rate_limit()
        most = starts.tokens(now) if starts else _ALL
        self.wake_at = None
        if starts and not most:
            self.wake_at = starts.next_token_at(now) if contenders.heads() else None
            return [], capacity
        chosen: list[Candidate] = []
        while len(chosen) < most and (head := self._next(contenders, capacity)):
            chosen.append(head)
            capacity.take(head.lane)
            reserve.note_start(head)
            contenders.remove(head)
        self._note_shortages(contenders.lanes, chosen, capacity)
        if len(self._kept_from_reserve) > _MOST_REMEMBERED:  # Some were dropped, never to start.
            self._kept_from_reserve.clear()
        self._kept_from_reserve |= reserve.refused
        self.wake_at = capacity.next_change() if contenders.lanes else None
        return chosen, capacity

    def _next(self, contenders: Contenders, capacity: Capacity) -> Candidate | None:
        heads, lane = contenders.heads(), contenders.only_lane
        if lane and lane.takes_worker and not lane.resources:  # Most often, there is no choice.
            if capacity.free_workers <= 0 or capacity.is_denied_workers(lane):
                return None
            self._fair_share.note_uncontended(lane)
            return heads[0]
        aged_before = capacity.now - self._space.config.ageing
        if head := heads and self._fair_share.choose(heads, capacity, aged_before):
            self._fair_share.note_start(head.lane)
        return head or None

    def _note_shortages(
        self, left: Iterable[Lane], chosen: list[Candidate], capacity: Capacity
    ) -> None:
        """Remember each lane's shortage, so that a run's start event can say what it waited for."""
        lanes = {*left, *(each.lane for each in chosen)}
        self._shortages = {lane: seen for lane, seen in self._shortages.items() if lane in lanes}
        for lane in left:
            if shortage := capacity.shortage(lane):
                self._shortages[lane] = (shortage, capacity.now)

    def _start_rate_limit(self) -> Bucket | None:
        """The rate limit on starts. It spaces them evenly, but allows a burst after a late pass."""
        rate = self._space.config.max_starts_per_second
        return None if rate is None else Bucket(1 + rate // 50, SECOND / rate, self._starts_full_at)

    def _waited_for(self, candidate: Candidate) -> str | None:
        if candidate.id in self._kept_from_reserve:
            self._kept_from_reserve.remove(candidate.id)
            return RESERVE
        shortage, seen_at = self._shortages.get(candidate.lane, (None, 0))
        return " ".join(shortage) if shortage and seen_at >= candidate.since else None

    def _begin(self, run: Ready, runner: str, waited_for: str | None, now: int) -> list[Start]:
        store, inputs = self._space.store, decode_values(run.inputs) if run.inputs else {}
        try:
            spec = decode_spec(run.definition)
        except ValueError:
            return self._fail(run, Cause(CauseKind.UNREADABLE), now)
        if inputs and sum(map(len, [*inputs, *inputs.values()])) > LARGEST_INPUT:
            cause = Cause(CauseKind.INPUTS_TOO_LARGE, number=LARGEST_INPUT // 1024)
            return self._fail(run, cause, now)
        add_start_event(store, run, now, waited_for)
        if spec.flow:
            store.flows.open_subflow(run.id, spec.timeout and now + spec.timeout)
            return []
        return [run_order(self._space, run, spec, inputs, runner)]

    def _fail(self, run: Ready, cause: Cause, now: int) -> list[Start]:
        store = self._space.store
        finish(store, self._space.run(str(run.id)), Outcome(Status.FAILED, now, cause), now)
        self.wake_at = now  # Its worker is free again.
        return []
