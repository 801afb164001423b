"""A run without a daemon inherits the shell's variables, which a scheduled run will lack.

Only their names are ever stored.
"""

import os
from contextlib import suppress

from cronwise.core.jobs.job import Job
from cronwise.core.jobs.variables import notable_names
from cronwise.core.model.events import Event
from cronwise.core.model.run import Run
from cronwise.core.text import listed
from cronwise.engine.workspace import Workspace
from cronwise.store.db.database import StoreUnavailable

_TRIAL = "job.ran_in_a_shell"
_SHOWN = 5


def inherited_names(job: Job) -> list[str]:
    """The variables that the job gets from this process alone, if this process runs it."""
    spec = job.spec_if_readable()
    if spec is None or spec.base_env == "cron":
        return []
    return notable_names(os.environ.keys() - {*spec.env, *spec.secret}, spec.command)


def record_trial(space: Workspace, job: Job, names: list[str]) -> None:
    """Call it once the job has succeeded with these variables."""
    last = _last(space.store.events.about(job.id), _TRIAL, space.clock())
    if names != (last.detail.get("variables") if last else []):
        with suppress(StoreUnavailable), space.change() as now:
            space.store.events.add(now, _TRIAL, job.id, job.name, variables=names)


def lacked_names(space: Workspace, job: Job, run: Run) -> list[str]:
    """The variables that a trial in a shell had and this run lacked, if a daemon started it."""
    events, at = space.store.events, run.started_at or 0
    trial = _last(events.about(job.id), _TRIAL, space.clock())
    daemon = trial and _last(events.about(None), "daemon.started", at)
    if not (trial and daemon and space.deployment.is_local):
        return []
    if any(each.detail.get("inline") for each in events.about(job.id, run.id)):
        return []
    spec = space.store.jobs.as_of(job, run.revision).spec_if_readable() or job.spec
    had = {*spec.env, *spec.secret, *daemon.detail.get("variables", ())}
    return [name for name in trial.detail.get("variables", ()) if name not in had]


def some_of(names: list[str]) -> str:
    more = len(names) - _SHOWN
    return listed(names[:_SHOWN] + [f"{more} more"] * (more > 0))


def _last(events: list[Event], kind: str, before: int) -> Event | None:
    return next((e for e in reversed(events) if e.kind == kind and e.at <= before), None)
