"""What a workspace that is kept to one group may be shown.

Flows and resources can tie its jobs to those of other groups, which then appear without a name.
"""

import re
from copy import copy
from functools import cached_property

from cronwise.core.errors import Forbidden
from cronwise.core.jobs.job import Job
from cronwise.core.model.events import Event
from cronwise.core.model.run import Run
from cronwise.engine.flows.graph import FAIL_FAST, UPSTREAM, Graph
from cronwise.engine.workspace import Workspace
from cronwise.operations.jobs.link_checks import named_jobs, with_names

HIDDEN = "(another group's job)"

# The ways in which a stored reason names a job.
_NAMING = re.compile(rf"({UPSTREAM}|{FAIL_FAST}|run \d+ of )([^\s,:;()]+)")
_OPTIONS_THAT_NAME = ("after", "needs", "flow")


class Redaction:
    """It goes by the group's names as they are now, so a job's former name is hidden too."""

    def __init__(self, space: Workspace) -> None:
        self._space = space

    @cached_property
    def _names(self) -> set[str]:
        return self._space.store.listing.names(self._space.group or "")

    def has(self, name: str) -> bool:
        return self._space.group is None or name in self._names

    def name(self, name: str) -> str:
        return name if self.has(name) else HIDDEN

    def text(self, text: str) -> str:
        return _NAMING.sub(self._named, text)

    def _named(self, found: re.Match[str]) -> str:
        lead = "" if found[1].startswith("run") else found[1]
        return found[0] if self.has(found[2]) else lead + HIDDEN

    def job(self, job: Job) -> Job:
        if self._space.group is None or job.problem():
            return job
        shown = copy(job)
        shown.spec = with_names(job.spec, {name: self.name(name) for name in named_jobs(job.spec)})
        return shown

    def run(self, run: Run) -> Run:
        return run._replace(reason=run.reason and self.text(run.reason))

    def event(self, event: Event) -> Event:
        if self._space.group is None:
            return event
        detail = dict(event.detail)
        if reason := detail.pop("reason", None):
            detail |= {} if event.kind == "run.needs" else {"reason": self.text(reason)}
        if changes := detail.get("changes"):
            detail["changes"] = {k: v for k, v in changes.items() if k not in _OPTIONS_THAT_NAME}
        return event._replace(detail=detail)


def refuse_to_start_others(space: Workspace, *root_ids: int) -> None:
    """For a request that would run all that follows these jobs."""
    if space.group is None:
        return
    roots = [root.name for root in map(space.store.jobs.get, root_ids) if root]
    if not all(space.sees(job.id) for job in Graph(space.store).members(*roots)):
        raise Forbidden("the flow has jobs of another group.", "Ask for it without `downstream`.")
