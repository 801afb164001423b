"""Jobs."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request
from pydantic import WithJsonSchema

from cronwise.core.errors import BadInput
from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.spec import CAN_BE_IMPLIED
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.time.instants import format_instant
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.tokens import Act
from cronwise.operations.insight import browse
from cronwise.operations.insight.graphs import MOST_SLOTS, Choice, job_graph
from cronwise.operations.insight.reports import coming_runs
from cronwise.operations.insight.why.slots import explain_as_asked
from cronwise.operations.jobs import lifecycle, requests
from cronwise.operations.jobs.remove import remove_jobs
from cronwise.operations.jobs.warnings import definition_warnings
from cronwise.web.api import schemas
from cronwise.web.api.common import (
    LARGEST_PAGE,
    IdempotencyKey,
    JobName,
    Limit,
    answers_with,
    created,
    page,
)
from cronwise.web.common.access import Canceller, CurrentPrincipal, Definer, Operator, Reader
from cronwise.web.common.errors import Json

routes = APIRouter(prefix="/jobs", tags=["jobs"])

# The options' own readers check the values, as they do for flags and files.
NewJob = Annotated[dict[str, Any], WithJsonSchema(schemas.NewJob.model_json_schema()), Body()]
Changes = Annotated[dict[str, Any], WithJsonSchema(schemas.JobChanges.model_json_schema()), Body()]


def _shown(space: Workspace, job: Job) -> dict[str, Any]:
    return browse.job_reports(space, [job])[0].to_json()


def _defined(space: Workspace, job: Job) -> dict[str, Any]:
    return _shown(space, job) | {"warnings": _warnings(space, job)}


def _warnings(space: Workspace, job: Job) -> list[str]:
    return [] if job.problem() else definition_warnings(space, job)


def _split(body: dict[str, Any], state: str) -> tuple[str | None, dict[str, Any]]:
    """The name and the options. Read-only keys are ignored, so a client can send a job back."""
    name, facts = body.get("name"), (*schemas.JobFacts.model_fields, "warnings")
    if not isinstance(name, str | None):
        raise BadInput("name: expected text.")
    if body.get("state", state) != state:
        raise BadInput("state: it cannot be set.", "Use /pause, /resume or /cancel.")
    return name, {key: value for key, value in body.items() if key not in facts}


@routes.get("", **answers_with(list[schemas.Job]))  # type: ignore[valid-type]
def list_jobs(
    request: Request,
    space: Reader,
    ended_too: Annotated[bool, Query(alias="all", description="Also done and cancelled.")] = False,
    search: Annotated[str, Query(description="Only jobs whose name contains this.")] = "",
    after: Annotated[str, Query(description="Only jobs whose name sorts after this.")] = "",
    limit: Annotated[int | None, Query(ge=1, le=LARGEST_PAGE, description="Default: all.")] = None,
) -> Json:
    """Jobs are sorted by name. With `limit`, a `Link` header gives the next page."""
    jobs, next_key = browse.jobs(space, search, after, limit, ended_too)
    reports = browse.job_reports(space, jobs)
    return page(request, [report.to_json() for report in reports], "after", next_key)


@routes.post("", **answers_with(schemas.DefinedJob, 201))
def create_job(
    request: Request,
    space: Definer,
    body: NewJob,
    replace: Annotated[bool, Query(description="Replace a job of this name.")] = False,
    idempotency_key: IdempotencyKey = None,
) -> Json:
    """It takes a name, a schedule, and a command or flow."""
    name, options = _split(body, State.ACTIVE)

    def create() -> dict[str, Any]:
        return _shown(space, requests.create_job(space, name or "", options, replace))

    def check() -> None:
        requests.check_values(space, options)

    def with_warnings(answer: dict[str, Any]) -> dict[str, Any]:
        if "warnings" in answer:
            return answer
        return answer | {"warnings": _warnings(space, space.job(str(answer["id"])))}

    return created(request, space, idempotency_key, body, Act(create, check, with_warnings))


@routes.get("/{job}", **answers_with(schemas.Job))
def show_job(space: Reader, job: JobName) -> Json:
    return Json(_shown(space, space.job(job)))


@routes.patch("/{job}", **answers_with(schemas.DefinedJob))
def edit_job(space: Definer, job: JobName, body: Changes) -> Json:
    """Each key replaces that option entirely, and null restores its default."""
    found = space.job(job)
    name, options = _split(body, found.state)
    # Unchanged values must count as not given, so that a skip still follows a change of zone.
    shown = {k: value for k, value in _shown(space, found).items() if k not in CAN_BE_IMPLIED}
    differing = {k: value for k, value in options.items() if k not in shown or value != shown[k]}
    return Json(_defined(space, requests.update_job(space, found, name, differing)))


@routes.delete("/{job}", **answers_with(schemas.Job))
def remove_job(space: Definer, job: JobName) -> Json:
    """The job's history and logs are deleted too."""
    return Json(_shown(space, remove_jobs(space, [job])[0]))


@routes.post("/{job}/pause", **answers_with(schemas.Job))
def pause_job(space: Operator, job: JobName, body: schemas.Pausing | None = None) -> Json:
    given = body.length if body else None
    length = None if given is None else read_flag("for", kinds.duration(least=1), given)
    return Json(_shown(space, lifecycle.pause_jobs(space, [job], length)[0]))


@routes.post("/{job}/resume", **answers_with(schemas.Job))
def resume_job(space: Operator, principal: CurrentPrincipal, job: JobName) -> Json:
    """Only an admin can resume a job that was cancelled."""
    return Json(_shown(space, requests.resume_job(space, principal.token, job)))


@routes.post("/{job}/cancel", **answers_with(schemas.Job))
def cancel_job(space: Canceller, job: JobName, body: schemas.Cancelling | None = None) -> Json:
    return Json(_shown(space, lifecycle.cancel_jobs(space, [job], bool(body and body.kill))[0]))


@routes.get("/{job}/why", **answers_with(schemas.Why))
def why(
    space: Reader,
    job: JobName,
    at: Annotated[str | None, Query(description="The slot at this time, not the last.")] = None,
) -> Json:
    return Json(explain_as_asked(space, job, at).to_json())


@routes.get("/{job}/graph", **answers_with(schemas.Graph))
def flow_graph(
    space: Reader,
    job: JobName,
    at: Annotated[str | None, Query(description="The slot at this time, not the newest.")] = None,
    run: Annotated[str | None, Query(description="The instance that this run is in.")] = None,
    limit: Annotated[
        int | None, Query(ge=1, le=MOST_SLOTS, description="Add `slots`, with so many instances.")
    ] = None,
) -> Json:
    """One instance of the job's flow."""
    return Json(job_graph(space, job, Choice(at, run, limit)).to_json())


@routes.get("/{job}/next", **answers_with(list[str]))
def next_times(space: Reader, job: JobName, limit: Limit = 5) -> Json:
    return Json(list(map(format_instant, coming_runs(space.job(job), space.clock(), limit))))
