"""Every change of a run's state. Each update names the states that it expects."""

from collections.abc import Iterable
from functools import cache

from cronwise.core.model.cause import Cause
from cronwise.core.model.run import Claim, Outcome, Run, Status
from cronwise.core.model.run_state import RUNNING_STATES, RunState, Transition
from cronwise.core.text import listed
from cronwise.store.causes import encode_cause
from cronwise.store.changes import Changes
from cronwise.store.db.database import Database, StoreUnavailable, as_list, each

# After these, other runs may have to be queued, skipped or given a higher priority.
_FOLLOWED_UP = (Transition.ENQUEUE, Transition.KEEP_WAITING, Transition.OPEN_SUBFLOW)


class IllegalTransition(StoreUnavailable):
    """A run was not in the state that an update expected, so the update was refused."""


def is_in(states: Iterable[RunState]) -> str:
    """A SQL condition for these states, which matches the text of the partial indexes."""
    names = [f"'{state}'" for state in states]
    return f"run_state IN ({', '.join(names)})" if names[1:] else f"run_state = {names[0]}"


@cache
def _update(transition: Transition, columns: tuple[str, ...], is_one_run: bool) -> str:
    changes = "".join(f", {column} = ?" for column in columns)
    # As an expression, the state cannot lead PostgreSQL to read the index of all ready runs.
    is_expected = is_in(transition.sources).replace("run_state", "run_state || ''")
    return (
        f"UPDATE runs NOT INDEXED SET run_state = '{transition.target}'{changes}"
        f" WHERE id {'= ?' if is_one_run else f'IN {each()}'} AND {is_expected}"
    )


class States:
    def __init__(self, db: Database, changes: Changes) -> None:
        self._db, self._changes = db, changes

    def of(self, run_id: int) -> str | None:
        state: str | None = self._db.value("SELECT run_state FROM runs WHERE id = ?", [run_id])
        return state

    def apply(self, transition: Transition, *run_ids: int, **columns: object) -> None:
        """Change the runs' state and set `columns`. Raises if a run is not in a source state."""
        if not run_ids:
            return
        is_one_run = len(run_ids) == 1
        which = run_ids[0] if is_one_run else as_list(run_ids)
        update = _update(transition, tuple(columns), is_one_run)
        if self._db.execute(update, [*columns.values(), which]) != len(run_ids):
            raise IllegalTransition(
                f"run {listed(list(map(str, run_ids[:5])))} cannot become {transition.target}, "
                f"which needs the state {' or '.join(transition.sources)}."
            )
        if transition in _FOLLOWED_UP:
            self._changes.runs.update(dict.fromkeys(run_ids))

    def finish(self, run: Run | Claim, outcome: Outcome) -> None:
        columns = outcome._asdict()
        columns["cause"] = encode_cause(outcome.cause)
        if isinstance(run, Claim):  # Its state is known, so a batch of these needs one statement.
            state = RunState.ORPHANED if run.abandoned_at else RunState.RUNNING
            state = RunState.AHEAD if run.is_ahead else state
            columns["run_state"] = Transition.FINISH.target
            self._db.update("runs", {"id": run.id, "run_state": state}, columns, IllegalTransition)
        else:
            is_queued = run.status == Status.QUEUED
            self.apply(Transition.DROP if is_queued else Transition.FINISH, run.id, **columns)
        self._changes.runs[run.id] = None
        self._changes.job_ids.add(run.job_id)

    def ask_to_stop(self, run_id: int, cause: Cause) -> None:
        """Only a run that is running can be asked. If it is asked twice, the first cause stays."""
        if self._db.execute(
            "UPDATE runs SET stop_cause = coalesce(stop_cause, ?)"
            f" WHERE id = ? AND {is_in(RUNNING_STATES)}",
            [encode_cause(cause), run_id],
        ):
            self._changes.runs[run_id] = None

    def forget_stop(self, run_id: int) -> None:
        self._db.execute("UPDATE runs SET stop_cause = NULL WHERE id = ?", [run_id])
