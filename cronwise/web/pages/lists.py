"""The pages that list things. None reads more than it shows, however many jobs there are."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from cronwise.core.jobs.job import Job
from cronwise.core.model.run import Run, Status
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction
from cronwise.operations.insight.reports import JobReport, report_job
from cronwise.operations.runs.dead_letters import can_resume_flow
from cronwise.store.history import DEAD
from cronwise.web.api.common import Before
from cronwise.web.common.access import Reader
from cronwise.web.common.rendering import render

PAGE = 50
_AT_A_GLANCE = 8

routes = APIRouter()


def next_page(request: Request, found: list[Any], key: str, of: Callable[[Any], object]) -> str:
    """`found` has one more than a page if there is another. Empty if there is not."""
    if len(found) <= PAGE:
        return ""
    return "?" + urlencode(dict(request.query_params) | {key: of(found[PAGE - 1])})


def _reports(space: Workspace, jobs: list[Job]) -> list[JobReport]:
    return [report_job(space, job) for job in map(Redaction(space).job, jobs[:PAGE])]


def _runs(space: Workspace, runs: list[Run]) -> list[Run]:
    return list(map(Redaction(space).run, runs[:PAGE]))


@routes.get("/")
def overview(request: Request, space: Reader) -> Response:
    listing, group = space.store.listing, space.group
    running, queued = (
        listing.runs(group, None, status, None, _AT_A_GLANCE)
        for status in (Status.RUNNING, Status.QUEUED)
    )
    failing = _reports(space, listing.failing(group, "", _AT_A_GLANCE))
    latest = space.store.history.these(each.last_run.id for each in failing if each.last_run)
    coming = _reports(space, listing.soonest(group, _AT_A_GLANCE))
    return render(
        request,
        "overview.html",
        counts=listing.counts(group),
        failing=failing,
        latest={run.job_id: run for run in _runs(space, latest)},
        unfinished=_runs(space, running + queued),
        coming=sorted(
            (each for each in coming if each.next_run_at), key=lambda r: r.next_run_at or 0
        ),
    )


@routes.get("/jobs")
def jobs(
    request: Request, space: Reader, search: str = "", show: str = "", after: str = ""
) -> Response:
    listing, part = space.store.listing, search.strip()
    if show == "failing":
        found = listing.failing(space.group, after, PAGE + 1, part)
    else:
        found = listing.jobs(space.group, show == "all", part, after, PAGE + 1)
    more = next_page(request, found, "after", lambda job: job.name)
    reports = _reports(space, found)
    return render(request, "jobs.html", reports=reports, search=search, show=show, more=more)


@routes.get("/runs")
def runs(
    request: Request, space: Reader, job: str = "", status: str = "", before: Before = None
) -> Response:
    owner = space.job(job) if job else None
    wanted = status if status in list(Status) else None
    found = space.store.listing.runs(
        space.group, owner.id if owner else None, wanted, before, PAGE + 1
    )
    more = next_page(request, found, "before", lambda run: run.id)
    values = {"job": owner, "wanted": wanted, "statuses": list(Status), "more": more}
    return render(request, "runs.html", runs=_runs(space, found), **values)


@routes.get("/dead")
def dead_letters(request: Request, space: Reader, before: Before = None) -> Response:
    found = space.store.listing.runs(space.group, None, DEAD, before, PAGE + 1)
    more = next_page(request, found, "before", lambda run: run.id)
    runs = [(run, can_resume_flow(space, run)) for run in _runs(space, found)]
    return render(request, "dead.html", runs=runs, more=more)


@routes.get("/events")
def events(
    request: Request, space: Reader, job: str = "", asked: bool = False, before: Before = None
) -> Response:
    owner, redaction = space.job(job) if job else None, Redaction(space)
    found = space.store.listing.events(
        space.group, owner.id if owner else None, before, PAGE + 1, asked
    )
    more = next_page(request, found, "before", lambda stored: stored[0])
    shown = [redaction.event(event) for _, event in found[:PAGE]]
    return render(request, "events.html", events=shown, job=owner, asked=asked, more=more)
