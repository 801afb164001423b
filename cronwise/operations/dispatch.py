"""Choosing queued runs and claiming them. The claim is committed before the runner hears of it."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from cronwise.core.durations import SECOND, to_seconds
from cronwise.core.lanes import Candidate, Lane
from cronwise.core.limits import Bucket, Group
from cronwise.core.room import Room, Shortage
from cronwise.core.run import Outcome, Status
from cronwise.core.spec import JobSpec, decode_spec
from cronwise.core.turns import Turns
from cronwise.core.values import LARGEST_INPUT
from cronwise.operations.endings import finish, move_on
from cronwise.operations.orders import run_order
from cronwise.operations.workspace import Workspace
from cronwise.runner.orders import Start
from cronwise.store.flows import decode_values
from cronwise.store.queue import Ready

Front = Callable[[Lane, int], list[Candidate]]  # The first so many of a lane.

_ALL = 10**9


class Dispatcher:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._turns = Turns()
        self._groups: dict[str, Group] | None = None
        self._shortages: dict[Lane, tuple[Shortage, int]] = {}  # The latest, and when it was seen.
        self._starts_full_at = 0.0
        self.wake_at: int | None = None  # When a rate next lets a run start.

    def forget_settings(self) -> None:
        self._groups = None

    def start(self, runner: str, now: int, among: list[int] | None = None) -> list[Start]:
        """Call in a transaction, and send the orders only once it has committed."""
        store = self._space.store
        chosen, room = self.choose(now, among)
        if not chosen:
            return []
        for name in {name for each in chosen for name in each.lane.resources}:
            if room.resource(name).rate:
                store.limits.save_resource(room.resource(name))
        orders = []
        for candidate, run in zip(chosen, store.queue.ready([c.id for c in chosen]), strict=True):
            if starts := self._starts():
                self._starts_full_at = starts.take(now).full_at
            orders += self._claim(run, runner, self._waited_for(candidate), now)
        if (starts := self._starts()) and not starts.tokens(now):
            self.wake_at = starts.next_token_at(now)
        return orders

    def choose(self, now: int, among: list[int] | None = None) -> tuple[list[Candidate], Room]:
        """It stores nothing. With `among`, only those runs count, as if the pool were theirs."""
        store = self._space.store
        if self._groups is None:
            self._groups = store.limits.groups()
        room = Room(now, self._space.config.workers, self._groups)
        room.count(store.lanes.running())
        front: Front = store.lanes.front
        if among is None:
            lanes = store.lanes.waiting(for_workers_too=room.free_workers > 0)
        else:
            room.workers += room.busy.total() - store.queue.busy_workers(among)
            own = store.lanes.among(among)
            lanes = list(dict.fromkeys(each.lane for each in own))
            front = partial(_front_of, own)
        starts = self._starts()
        most = starts.tokens(now) if starts else _ALL
        self.wake_at = starts.next_token_at(now) if starts and lanes and not most else None
        if not lanes or not most:
            return [], room
        (lane, *others), free = lanes, room.free_workers
        if others or lane.resources or not lane.takes_worker or room.group(lane.group).workers:
            return self._in_turns(lanes, front, room, most), room
        self._turns.note_unopposed(lane)
        return front(lane, max(0, min(free, most))), room

    def _in_turns(self, lanes: list[Lane], front: Front, room: Room, most: int) -> list[Candidate]:
        space, now = self._space, room.now
        if names := {name for lane in lanes for name in lane.resources}:
            room.resources = space.store.limits.resources(names)
        heads = {lane: head for lane in lanes for head in front(lane, 1)}
        behind: dict[Lane, deque[Candidate]] = {}
        chosen: list[Candidate] = []
        patience = now - space.config.ageing
        while len(chosen) < most and (head := self._turns.choose(heads.values(), room, patience)):
            lane = head.lane
            if lane not in behind:
                limit = room.free_workers + 1 if lane.takes_worker else _ALL
                behind[lane] = deque(front(lane, limit)[1:])
            chosen.append(heads.pop(lane))
            room.take(lane)
            self._turns.note_start(lane)
            if behind[lane]:
                heads[lane] = behind[lane].popleft()
        earlier, self._shortages = self._shortages, {}
        for lane in lanes:
            shortage = room.shortage(lane) if lane in heads else None
            if latest := (shortage, now) if shortage else earlier.get(lane):
                self._shortages[lane] = latest
        self.wake_at = min(room.next_tokens(), default=None) if heads else None
        return chosen

    def _starts(self) -> Bucket | None:
        """Evenly spaced, but for a burst that makes up for a late pass."""
        rate = self._space.config.max_starts_per_second
        return None if rate is None else Bucket(1 + rate // 50, SECOND / rate, self._starts_full_at)

    def _waited_for(self, candidate: Candidate) -> str | None:
        shortage, seen_at = self._shortages.get(candidate.lane, (None, 0))
        return " ".join(shortage) if shortage and seen_at >= candidate.since else None

    def _claim(self, run: Ready, runner: str, waited_for: str | None, now: int) -> list[Start]:
        store, spec, inputs = self._space.store, None, {}
        with suppress(ValueError):
            spec = decode_spec(run.definition)
        if run.inputs:
            inputs = decode_values(run.inputs)
        if problem := _why_it_cannot_start(spec, inputs):
            finish(store, self._space.run(str(run.id)), Outcome(Status.FAILED, now, problem), now)
            move_on(store, run.job_id, run.job, now)
            self.wake_at = now  # It has left room.
        if problem or spec is None:
            return []
        lateness = None if run.due_at is None else to_seconds(max(0, now - run.due_at))
        detail = {"attempt": run.attempt, "lateness": lateness, "waited_for": waited_for}
        store.events.add(now, "run.started", run.job_id, run.job, run.id, **detail)
        if spec.flow:
            store.flows.open_nest(run.id, now, spec.timeout and now + spec.timeout)
            store.flows.note(run.id)
            return []
        store.queue.claim(run.id, runner, now)
        return [run_order(self._space, run, spec, inputs, runner)]


def _front_of(candidates: list[Candidate], lane: Lane, limit: int) -> list[Candidate]:
    return [each for each in candidates if each.lane == lane][:limit]


def _why_it_cannot_start(spec: JobSpec | None, inputs: dict[str, str]) -> str | None:
    if spec is None:
        return "the job's definition cannot be read"
    if inputs and sum(map(len, [*inputs, *inputs.values()])) > LARGEST_INPUT:
        return f"the values passed to it are over the limit of {LARGEST_INPUT // 1024} KiB"
    return None
