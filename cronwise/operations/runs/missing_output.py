"""Why a run's log lacks what the run printed."""

from contextlib import suppress
from typing import NamedTuple

from cronwise.core.model.run import LogRemoval, Run
from cronwise.engine.workspace import Workspace

_REMOVALS: dict[str, str] = {
    LogRemoval.PRUNED: "was deleted to keep all logs under max_total_log_size",
    LogRemoval.RESTORED: "is gone, as the database was restored from a backup, which holds no logs",
}


class MissingOutput(NamedTuple):
    cause: str  # A stable word, for scripts.
    sentence: str
    is_all: bool = True


def missing_output(space: Workspace, run: Run) -> MissingOutput | None:
    """None if nothing is missing, or only what `max_log_size` cut out, which the log marks."""
    subject, has_log = f"output of run {run.id}", _has_log(space, run)
    if not has_log and (removal := space.store.history.log_removal(run.id)) in _REMOVALS:
        return MissingOutput(str(removal), f"The {subject} {_REMOVALS[str(removal)]}.")
    if not has_log and run.log_size:
        return MissingOutput("deleted", f"The {subject} was deleted, but not by cronwise.")
    for event in space.store.events.about(run.job_id, run.id):
        if event.kind == "run.output_lost":
            words = (
                f"{'Some' if has_log else 'The'} {subject} was not kept, as it could not be written"
            )
            return MissingOutput("not_written", f"{words}: {event.reason}.", not has_log)
    if not has_log and run.output_size:  # Version 0.1 recorded no cause.
        return MissingOutput("unknown", f"The {subject} was not kept, and no cause was recorded.")
    return None


def _has_log(space: Workspace, run: Run) -> bool:
    with suppress(NotADirectoryError):
        return any(space.deployment.log_reader(run).read())
    return False
