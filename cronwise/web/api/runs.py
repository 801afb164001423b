"""Runs."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request

from cronwise.core.model.run import Run, Status
from cronwise.core.model.tokens import Right
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction
from cronwise.operations.access.tokens import Act
from cronwise.operations.insight import browse
from cronwise.operations.insight.reports import run_to_json
from cronwise.operations.runs import dead_letters, manual_runs
from cronwise.web.api import schemas
from cronwise.web.api.common import (
    Before,
    IdempotencyKey,
    JobFilter,
    JobName,
    Limit,
    RunId,
    answers_with,
    created,
    page,
)
from cronwise.web.common.access import CurrentPrincipal, Operator, Reader
from cronwise.web.common.errors import Json

routes = APIRouter(tags=["runs"])


def _shown(space: Workspace, *runs: Run) -> list[dict[str, Any]]:
    return list(map(run_to_json, map(Redaction(space).run, runs)))


def _page(request: Request, runs: browse.Page[Run]) -> Json:
    return page(request, list(map(run_to_json, runs.items)), "before", runs.next_key)


@routes.get("/runs", **answers_with(list[schemas.Run]))
def list_runs(
    request: Request,
    space: Reader,
    job: JobFilter = None,
    status: Annotated[Status | None, Query()] = None,
    before: Before = None,
    limit: Limit = 100,
) -> Json:
    """Newest first. A `Link` header leads to the next page."""
    owner = None if job is None else space.job(job)
    return _page(request, browse.runs(space, owner, status, before, limit))


@routes.get("/dead", **answers_with(list[schemas.Run]))
def list_dead_letters(
    request: Request, space: Reader, before: Before = None, limit: Limit = 100
) -> Json:
    """The runs whose last attempt failed, paged as runs are."""
    return _page(request, browse.dead_letters(space, before, limit))


@routes.post("/jobs/{job}/run", **answers_with(schemas.Run, 201))
def run_job(
    request: Request,
    space: Operator,
    principal: CurrentPrincipal,
    job: JobName,
    body: schemas.NewRun | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Json:
    """The run is queued for the daemon, or `skipped` by the job's overlap policy."""
    downstream, at, env = (body.downstream, body.at, body.env) if body else (False, None, {})
    if env:  # A variable such as LD_PRELOAD can run any command.
        principal.token.require(Right.DEFINE)

    def act() -> dict[str, Any]:
        return _shown(space, manual_runs.request_run(space, job, downstream, at, env))[0]

    asked = [downstream, at, env] if at or env else downstream  # As the last release stored it.
    return created(request, space, idempotency_key, asked, Act(act))


@routes.post("/jobs/{job}/kill", **answers_with(list[schemas.Run]))
def kill_job(space: Operator, job: JobName) -> Json:
    """Stops the job's runs, without changing the job."""
    return Json(_shown(space, *manual_runs.kill_job(space, job)))


@routes.get("/runs/{run}", **answers_with(schemas.Run))
def show_run(space: Reader, run: RunId) -> Json:
    return Json(_shown(space, space.run(run))[0])


@routes.post("/runs/{run}/kill", **answers_with(schemas.Run))
def kill_run(space: Operator, run: RunId) -> Json:
    return Json(_shown(space, *manual_runs.kill_run(space, run))[0])


@routes.post("/runs/{run}/retry", **answers_with(schemas.Run, 201))
def retry_run(
    request: Request,
    space: Operator,
    run: RunId,
    body: schemas.Starting | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Json:
    """Returns the new attempt."""
    downstream = bool(body and body.downstream)

    def act() -> dict[str, Any]:
        return _shown(space, dead_letters.retry_run(space, run, downstream))[0]

    return created(request, space, idempotency_key, downstream, Act(act))


@routes.post("/runs/{run}/dismiss", **answers_with(schemas.Run))
def dismiss_run(space: Operator, run: RunId) -> Json:
    """Removes the run from the list of dead letters."""
    return Json(_shown(space, *dead_letters.dismiss_runs(space, [run]))[0])
