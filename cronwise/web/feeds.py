"""The routes that other programs poll: health, metrics and the calendar."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from cronwise.core.errors import CronwiseError
from cronwise.operations.files.exporting import export_jobs
from cronwise.operations.insight import browse
from cronwise.operations.insight.prometheus import prometheus_text
from cronwise.web.api.common import answers_with_text
from cronwise.web.common.access import FEED, Reader
from cronwise.web.common.errors import Json

_MOST_IN_A_CALENDAR = 10_000  # A mix of jobs takes some 2 ms each.

routes, open_routes = APIRouter(tags=["feeds"]), APIRouter(tags=["feeds"])


@open_routes.head("/healthz", include_in_schema=False)
@open_routes.get("/healthz")
def health() -> Json:
    """200 if the database opens, and else 503. It needs no token.

    This is the health of the web server. That of the scheduler is in `/api/v1/status`.
    """
    return Json({"status": "ok"})


@routes.get("/metrics", **answers_with_text("text/plain"))
def metrics(space: Reader) -> Response:
    """Metrics for Prometheus. A group token gets only the gauges of its group."""
    text = prometheus_text(space).encode(errors="replace")
    return Response(text, media_type="text/plain; version=0.0.4")


@routes.get(FEED, **answers_with_text("text/calendar"))
def calendar(
    space: Reader,
    token: Annotated[
        str | None, Query(description="A viewer's token, instead of the header.")
    ] = None,
) -> Response:
    """As `cronwise export --format ics` prints it, for up to 10,000 jobs."""
    if browse.counts(space).jobs > _MOST_IN_A_CALENDAR:
        raise CronwiseError(
            f"a feed has at most {_MOST_IN_A_CALENDAR:,} jobs.", "Use a token of one group."
        )
    return Response(export_jobs(space, "ics").text, media_type="text/calendar")
