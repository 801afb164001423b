"""The routes that cover all jobs: the status, resources, the agenda and events."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.operations.insight import browse
from cronwise.operations.insight.health import scheduler_health
from cronwise.operations.planning import limits
from cronwise.operations.planning.agenda import MOST_DAYS, agenda, days_ahead
from cronwise.web.api import schemas
from cronwise.web.api.common import Before, JobFilter, Limit, answers_with, page
from cronwise.web.common.access import Definer, Reader
from cronwise.web.common.errors import Json

routes = APIRouter(tags=["installation"])


@routes.get("/status", **answers_with(schemas.Overview))
def status(space: Reader) -> Json:
    """`daemon` is null unless one is running, and `problems` is empty if it is healthy."""
    return Json(scheduler_health(space).to_json() | browse.counts(space)._asdict())


@routes.get("/resources", **answers_with(list[schemas.Resource]))
def list_resources(space: Reader) -> Json:
    return Json([usage.to_json() for usage in limits.list_resources(space)])


@routes.patch("/resources/{name}", **answers_with(schemas.Resource))
def set_resource(space: Definer, name: str, body: schemas.ResourceChanges) -> Json:
    """The resource is created if it does not exist. Null restores a default."""
    given = body.model_dump(exclude_unset=True)
    return Json(limits.set_resource(space, name, given).to_json())


@routes.get("/agenda", **answers_with(list[schemas.AgendaItem]))
def coming_days(
    space: Reader,
    start: Annotated[str, Query(alias="from", description="In the server's zone.")] = "now",
    days: Annotated[int, Query(ge=1, le=MOST_DAYS)] = 7,
    job: JobFilter = None,
) -> Json:
    """The expected runs and the bookings. A frequent job is one item."""
    context = kinds.Context(space.clock(), space.system_zone())
    first = read_flag("from", kinds.TIME, start, context)
    among = None if job is None else [space.job(job)]
    items = agenda(space, first, days_ahead(first, days, context.zone), among).items
    return Json([item.to_json() for item in items])


@routes.get("/events", **answers_with(list[schemas.Event]))
def list_events(
    request: Request,
    space: Reader,
    job: JobFilter = None,
    before: Before = None,
    limit: Limit = 100,
) -> Json:
    """The audit trail, newest first. A `Link` header leads to the next page."""
    found, next_key = browse.events(space, None if job is None else space.job(job), before, limit)
    events = [{"id": event_id, **event.to_json()} for event_id, event in found]
    return page(request, events, "before", next_key)
