"""Which run decides the result of a command that waited for several."""

from collections.abc import Iterable

from cronwise.core.model.run import FAILURES, Run
from cronwise.engine.flows.control import is_unsuccessful


def first_unsuccessful(runs: Iterable[Run]) -> Run | None:
    """The first run that failed, or else the first that was stopped or kept from running."""
    unsuccessful = filter(is_unsuccessful, runs)
    return min(unsuccessful, key=lambda run: run.status not in FAILURES, default=None)
