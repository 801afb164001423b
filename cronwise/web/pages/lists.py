"""The pages that list things. None reads more than it shows, however many jobs there are."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from cronwise.core.model.run import Status
from cronwise.operations.insight import browse
from cronwise.operations.insight.summaries import installation_summary
from cronwise.operations.runs.available import run_actions
from cronwise.web.api.common import Before
from cronwise.web.common.access import Reader
from cronwise.web.common.rendering import render

PAGE = 50
_OVERVIEW_ROWS = 8

routes = APIRouter()


def next_page(request: Request, parameter: str, next_key: str | int | None) -> str:
    """The link to the next page, or an empty string if there is none."""
    return (
        "" if next_key is None else "?" + urlencode({**request.query_params, parameter: next_key})
    )


@routes.get("/")
def overview(request: Request, space: Reader) -> Response:
    return render(request, "overview.html", **installation_summary(space, _OVERVIEW_ROWS)._asdict())


@routes.get("/jobs")
def jobs(
    request: Request, space: Reader, search: str = "", show: str = "", after: str = ""
) -> Response:
    if show == "failing":
        found = browse.failing_jobs(space, search.strip(), after, PAGE)
    else:
        found = browse.jobs(space, search.strip(), after, PAGE, ended_too=show == "all")
    more = next_page(request, "after", found.next_key)
    reports = browse.job_reports(space, found.items)
    values = {"search": search, "show": show, "after": after, "more": more}
    return render(request, "jobs.html", reports=reports, **values)


@routes.get("/runs")
def runs(
    request: Request, space: Reader, job: str = "", status: str = "", before: Before = None
) -> Response:
    owner = space.job(job) if job else None
    wanted = status if status in list(Status) else None
    found = browse.runs(space, owner, wanted, before, PAGE)
    more = next_page(request, "before", found.next_key)
    values = {"job": owner, "wanted": wanted, "statuses": list(Status), "more": more}
    return render(request, "runs.html", runs=found.items, **values)


@routes.get("/dead")
def dead_letters(request: Request, space: Reader, before: Before = None) -> Response:
    found = browse.dead_letters(space, before, PAGE)
    more = next_page(request, "before", found.next_key)
    runs = [(run, run_actions(space, run)) for run in found.items]
    return render(request, "dead.html", runs=runs, more=more)


@routes.get("/events")
def events(
    request: Request, space: Reader, job: str = "", asked: bool = False, before: Before = None
) -> Response:
    owner = space.job(job) if job else None
    found = browse.events(space, owner, before, PAGE, by_users=asked)
    more = next_page(request, "before", found.next_key)
    return render(request, "events.html", events=found.items, job=owner, asked=asked, more=more)
