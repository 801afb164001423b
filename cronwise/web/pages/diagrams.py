"""The page of the week."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from cronwise.core.time.instants import in_zone
from cronwise.core.time.names import short_day
from cronwise.core.time.zones import load_zone
from cronwise.operations.insight import browse
from cronwise.operations.insight.summaries import runs_during
from cronwise.operations.planning.agenda import agenda, days_ahead
from cronwise.web.common.access import Reader
from cronwise.web.common.rendering import render
from cronwise.web.pages.lists import PAGE, next_page
from cronwise.web.shapes.timeline import Timeline

routes = APIRouter()


@routes.get("/week")
def week(
    request: Request,
    space: Reader,
    weeks: Annotated[int, Query(ge=-520, le=520)] = 0,
    search: str = "",
    after: str = "",
) -> Response:
    """Seven days from today's midnight, shifted by `weeks`."""
    now, zone = space.clock(), space.system_zone()
    midnights = [days_ahead(now, 7 * weeks + day, zone, from_midnight=True) for day in range(8)]
    start, end = midnights[0], midnights[-1]
    jobs, next_key = browse.jobs(space, search.strip(), after, PAGE)
    timeline = Timeline(start, end, now, zone)
    if start < now:
        timeline.add_runs(runs_during(space, jobs, start, end))
    if now < end:
        timeline.add_expected(agenda(space, max(start, now), end, jobs)[0])
    days = [short_day(in_zone(midnight, load_zone(zone))) for midnight in midnights[:-1]]
    more = next_page(request, "after", next_key)
    values = {"weeks": weeks, "search": search, "more": more, "is_paged": bool(more or after)}
    edges = [timeline.place(midnight) for midnight in midnights[1:-1]]
    return render(
        request, "week.html", jobs=jobs, timeline=timeline, days=days, edges=edges, **values
    )
