"""A daemon's share of the deferred work: one step at a time, between its passes."""

from cronwise.engine.flows.deferred_work import take_step
from cronwise.engine.workspace import Workspace
from cronwise.store.deferred import Work

# Milliseconds.
_GAP = 150  # Between steps. A command that waits for the lock tries at least once in this time.
_PATIENCE = 1000  # Work that has stood still for this long has been left by its command.


class DeferredSteps:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._seen: list[Work] = []
        self.due_at: int | None = None

    def look(self) -> None:
        """Call after a commit elsewhere. Work that moves on is left to whoever is doing it."""
        self._note(_PATIENCE)

    def step_if_due(self) -> bool:
        """Return whether a step was taken."""
        space = self._space
        if space.store.deferred.was_added:
            space.store.deferred.was_added = False
            self._note(0)
        # A time that is further off than that comes from a clock that has stepped back.
        if self.due_at is None or 0 < self.due_at - space.clock() <= _PATIENCE:
            return False
        with space.store.transaction():
            take_step(space.store, space.config, space.clock())
        self._seen, self.due_at = [], None
        self._note(_GAP)
        return True

    def _note(self, delay: int) -> None:
        if (pending := self._space.store.deferred.all()) != self._seen:
            self._seen, self.due_at = pending, self._space.clock() + delay if pending else None
