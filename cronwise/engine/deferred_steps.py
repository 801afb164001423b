"""A daemon's share of the deferred work: one step at a time, between its passes."""

from cronwise.engine.flows.deferred_work import take_step
from cronwise.engine.workspace import Workspace

_GAP = 150  # Milliseconds. A command that waits for the lock tries at least once in this time.


class DeferredSteps:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self.due_at: int | None = None

    def look(self) -> None:
        """Call when there may be new work."""
        deferred = self._space.store.deferred
        deferred.was_added = False
        if self.due_at is None and deferred.all():
            self.due_at = self._space.clock()

    def step_if_due(self) -> bool:
        """Return whether a step was taken."""
        space = self._space
        if space.store.deferred.was_added:
            self.look()
        # A time that is further off than the gap comes from a clock that has stepped back.
        if self.due_at is None or 0 < self.due_at - space.clock() <= _GAP:
            return False
        with space.store.transaction():
            has_more = take_step(space.store, space.config, space.clock())
        self.due_at = space.clock() + _GAP if has_more else None
        return True
