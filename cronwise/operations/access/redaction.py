"""What a token that is limited to one group may be shown.

Flows and resources can tie its jobs to those of other groups, which then appear without a name.
"""

from copy import copy
from functools import cached_property

from cronwise.core.errors import Forbidden
from cronwise.core.jobs.job import Job
from cronwise.core.model.cause import Cause
from cronwise.core.model.events import Event
from cronwise.core.model.run import Run
from cronwise.engine.flows.graph import Graph
from cronwise.engine.workspace import Workspace
from cronwise.operations.jobs.link_checks import named_jobs, with_names

HIDDEN = "(another group's job)"

_OPTIONS_THAT_NAME = ("after", "needs", "flow")


class Redaction:
    """Hides other groups' jobs by replacing references to them, never by searching text."""

    def __init__(self, space: Workspace) -> None:
        self._space = space

    @cached_property
    def _jobs(self) -> dict[str, int]:
        return self._space.store.listing.ids_by_name(self._space.group or "")

    @cached_property
    def _ids(self) -> set[int]:
        return set(self._jobs.values())

    def has(self, name: str) -> bool:
        return self._space.group is None or name in self._jobs

    def name(self, name: str) -> str:
        return name if self.has(name) else HIDDEN

    def run_name(self, run: Run) -> str:
        return f"run {run.id} of {run.job}" if self.has(run.job) else HIDDEN

    def cause(self, cause: Cause | None) -> Cause | None:
        if cause is None or cause.job is None or self._sees(cause.job_id):
            return cause
        return cause._replace(job=HIDDEN, job_id=None, run_id=None)

    def _sees(self, job_id: int | None) -> bool:
        return self._space.group is None or job_id in self._ids

    def job(self, job: Job) -> Job:
        if self._space.group is None or job.problem():
            return job
        shown = copy(job)
        shown.spec = with_names(job.spec, {name: self.name(name) for name in named_jobs(job.spec)})
        return shown

    def run(self, run: Run) -> Run:
        return run._replace(cause=self.cause(run.cause)) if run.cause else run

    def event(self, event: Event) -> Event:
        if self._space.group is None:
            return event
        detail = dict(event.detail)
        if event.kind in ("run.needs", "run.stalled"):  # Their text lists jobs.
            detail.pop("reason", None)
        if changes := detail.get("changes"):
            detail["changes"] = {k: v for k, v in changes.items() if k not in _OPTIONS_THAT_NAME}
        return event._replace(detail=detail, cause=self.cause(event.cause))


def may_start_flows(space: Workspace, *root_ids: int) -> bool:
    """Whether these jobs' flows are free of other groups' jobs."""
    if space.group is None:
        return True
    roots = [root.name for root in map(space.store.jobs.get, root_ids) if root]
    return all(space.sees(job.id) for job in Graph(space.store).members(*roots))


def refuse_to_start_others(space: Workspace, *root_ids: int) -> None:
    if not may_start_flows(space, *root_ids):
        raise Forbidden("the flow has jobs of another group.", "Ask for it without `downstream`.")
