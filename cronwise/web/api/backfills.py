"""Backfills."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Request

from cronwise.core.jobs.backfill import MOST_PARALLEL, Backfill
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.tokens import Act
from cronwise.operations.insight import browse
from cronwise.operations.runs import backfills
from cronwise.web.api import schemas
from cronwise.web.api.common import IdempotencyKey, JobFilter, answers_with, created
from cronwise.web.common.access import Operator, Reader
from cronwise.web.common.errors import Json

routes = APIRouter(prefix="/backfills", tags=["backfills"])

BackfillId = Annotated[str, Path(description="A backfill's id.")]


def _shown(space: Workspace, backfill: Backfill) -> dict[str, Any]:
    return backfills.backfill_to_json(backfill, space.job(str(backfill.job_id)).name)


@routes.get("", **answers_with(list[schemas.Backfill]))
def list_backfills(space: Reader, job: JobFilter = None) -> Json:
    """Newest first."""
    found = browse.backfills(space, None if job is None else space.job(job))
    return Json([_shown(space, each) for each in found])


@routes.post("", **answers_with(schemas.Backfill, 201))
def start_backfill(
    request: Request,
    space: Operator,
    body: schemas.NewBackfill,
    idempotency_key: IdempotencyKey = None,
) -> Json:
    """The range includes both ends, and the oldest slot runs first."""

    def act() -> dict[str, Any]:
        first, last = backfills.read_range(space, space.job(body.job), body.start, body.to)
        parallel = read_flag("parallel", kinds.number(1, MOST_PARALLEL), body.parallel)
        request = backfills.BackfillRequest(
            first, last, body.downstream, parallel, body.only_failed
        )
        return _shown(space, backfills.start_backfill(space, body.job, request))

    return created(request, space, idempotency_key, body.model_dump(), Act(act))


@routes.get("/{backfill}", **answers_with(schemas.Backfill))
def show_backfill(space: Reader, backfill: BackfillId) -> Json:
    return Json(_shown(space, backfills.find_backfill(space, backfill)))


@routes.post("/{backfill}/cancel", **answers_with(schemas.Backfill))
def cancel_backfill(space: Operator, backfill: BackfillId) -> Json:
    """The runs that have started finish."""
    return Json(_shown(space, backfills.cancel_backfill(space, backfill)))
