"""The pages of a week and of a day, whose days are those of the viewer's zone."""

from datetime import date, timedelta
from typing import Annotated, NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response

from cronwise.core.errors import BadInput
from cronwise.core.text import quoted
from cronwise.core.time.durations import HOUR, MINUTE
from cronwise.core.time.instants import in_zone
from cronwise.core.time.names import short_day
from cronwise.core.time.zones import load_zone
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight import browse
from cronwise.operations.insight.timelines import happenings
from cronwise.operations.planning.agenda import days_ahead
from cronwise.operations.planning.clashes import POOL
from cronwise.web.common.access import Reader
from cronwise.web.common.rendering import render
from cronwise.web.common.viewer import viewer_zone
from cronwise.web.pages.lists import PAGE, next_page
from cronwise.web.shapes.timeline import Timeline

_MOST_WEEKS = 520
_STEP_OF_DAY, _STEP_OF_WEEK = 5 * MINUTE, 30 * MINUTE

routes = APIRouter()


class View(NamedTuple):
    """What stays the same when the viewer goes to another day or week."""

    today: date
    search: str
    after: str
    all_clashes: bool

    def week_link(self, day: date) -> str:
        return self._link("/week", weeks=(day - self.today).days // 7)

    def day_link(self, day: date, search: str = "") -> str:
        view = self._replace(search=search, after="") if search else self
        return view._link("/week/day", date=day != self.today and day)

    def is_in_reach(self, day: date) -> bool:
        return abs((day - self.today).days // 7) <= _MOST_WEEKS

    def _link(self, path: str, **query: object) -> str:
        query |= {"search": self.search, "after": self.after, "all_clashes": int(self.all_clashes)}
        given = {name: value for name, value in query.items() if value}
        return f"{path}?{urlencode(given)}" if given else path


def _view(
    request: Request, space: Reader, search: str = "", after: str = "", all_clashes: bool = False
) -> View:
    today = in_zone(space.clock(), load_zone(viewer_zone(request))).date()
    return View(today, search.strip(), after, all_clashes)


CurrentView = Annotated[View, Depends(_view)]


@routes.get("/week")
def week(
    request: Request,
    space: Reader,
    view: CurrentView,
    weeks: Annotated[int, Query(ge=-_MOST_WEEKS, le=_MOST_WEEKS)] = 0,
) -> Response:
    """Seven days from today's midnight, shifted by `weeks`."""
    return _page(request, space, view, view.today + timedelta(weeks=weeks), 7, _STEP_OF_WEEK)


@routes.get("/week/day")
def day(
    request: Request,
    space: Reader,
    view: CurrentView,
    text: Annotated[str, Query(alias="date")] = "",
) -> Response:
    try:
        chosen = date.fromisoformat(text.strip()) if text.strip() else view.today
    except ValueError:
        raise BadInput(f"{quoted(text)} is not a date.", f"Write it as {view.today}.") from None
    if not view.is_in_reach(chosen):
        raise BadInput(f"{chosen} is more than {_MOST_WEEKS} weeks from today.")
    return _page(request, space, view, chosen, 1, _STEP_OF_DAY)


def _page(
    request: Request, space: Workspace, view: View, first: date, length: int, step: int
) -> Response:
    now, zone, ahead = space.clock(), viewer_zone(request), (first - view.today).days
    midnights = [days_ahead(now, ahead + n, zone, from_midnight=True) for n in range(length + 1)]
    start, end = midnights[0], midnights[-1]
    jobs, next_key = browse.jobs_during(space, start, end, view.search, view.after, PAGE)
    found = happenings(space, jobs, start, end, step, in_full=view.all_clashes)
    link = view.day_link if length == 1 else view.week_link
    earlier, later = (first + timedelta(days) for days in (-length, length))
    return render(
        request,
        "week.html",
        view=view,
        days=[first + timedelta(days) for days in range(length)],
        hours=(end - start) / HOUR,
        jobs=jobs,
        found=found,
        timeline=Timeline(found, midnights, step, now, zone),
        earlier=view.is_in_reach(earlier) and link(earlier),
        later=view.is_in_reach(later) and link(later),
        today=link(view.today),
        more=next_page(request, "after", next_key),
        in_full=next_page(request, "all_clashes", 1),
        short_day=short_day,
        POOL=POOL,
    )
