"""The form that adds or edits a job."""

from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, Request, Response

from cronwise.core.errors import ChangedMeanwhile, CronwiseError
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import CALENDAR, INPUTS, SCHEDULE, JobSpec
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.phrases import schedule_in_words
from cronwise.operations.insight.reports import coming_runs
from cronwise.operations.jobs import requests
from cronwise.web.common.access import Definer
from cronwise.web.common.errors import explain
from cronwise.web.common.rendering import render
from cronwise.web.common.viewer import viewer_zone
from cronwise.web.pages.job_form import SCHEDULES, changes_to, fields_of, sections
from cronwise.web.pages.login import go_to

_PREVIEWED = 5

routes = APIRouter()


async def _read_fields(request: Request) -> dict[str, str]:
    """Browsers end each line of a field with CR LF, which would break a shell's."""
    form = await request.form()
    return {key: text.replace("\r\n", "\n") for key, text in form.items() if isinstance(text, str)}


Fields = Annotated[dict[str, str], Depends(_read_fields)]


class Preview(NamedTuple):
    words: str
    times: list[int]
    zone: str = "UTC"
    is_error: bool = False


def _spec(space: Workspace, job: Job | None) -> JobSpec:
    """What the form starts from."""
    return (job and job.spec_if_readable()) or JobSpec(tz=space.system_zone())


def _preview(space: Workspace, job: Job | None, fields: dict[str, str]) -> Preview:
    if job is None and not fields.get("schedule", "").strip() and fields.get("kind") != "manual":
        return Preview("give a schedule to see its next times.", [])
    try:
        values = changes_to(_spec(space, job), fields)
        timing = {k: v for k, v in values.items() if INPUTS[k].section in (SCHEDULE, CALENDAR)}
        tried = requests.preview_job(space, job, fields.get("name", ""), timing)
        times = coming_runs(tried, space.clock(), _PREVIEWED)
    except CronwiseError as error:
        return Preview(explain(error)[1], [], is_error=True)
    return Preview(f"{schedule_in_words(tried)}.", times, tried.zone)


def _form(
    request: Request,
    space: Workspace,
    job: Job | None,
    fields: dict[str, str] | None = None,
    error: CronwiseError | None = None,
) -> Response:
    if fields is None:
        fields = fields_of(_spec(space, job))
        fields |= {"name": job.name, "seen": _version(job)} if job else {"tz": viewer_zone(request)}
    status, message = explain(error) if error else (200, None)
    return render(
        request,
        "form.html",
        status,
        job=job,
        fields=fields,
        filled=[key for key in fields if fields[key]],
        error=message,
        preview=_preview(space, job, fields),
        schedules=SCHEDULES,
        sections=sections(),
    )


def _version(job: Job) -> str:
    """The name is included because renaming a job does not create a revision."""
    return f"{job.revision} {job.name}"


def _save(space: Workspace, job: Job | None, fields: dict[str, str]) -> Job:
    name, values = fields.get("name", "").strip(), changes_to(_spec(space, job), fields)
    if job is None or job.problem():
        values |= changes_to(JobSpec(), fields) if job else {}
        requests.require_essentials({"cron": None, "command": None} | values)
        return requests.create_job(
            space, job.name if job else name, values, replacing=job is not None
        )
    if fields.get("seen") != _version(job):
        fields["seen"] = _version(job)
        raise ChangedMeanwhile
    return requests.update_job(space, job, name, values)


def _submit(
    request: Request, space: Workspace, job: Job | None, fields: dict[str, str]
) -> Response:
    if fields.get("preview") == "alone":
        return render(request, "preview.html", preview=_preview(space, job, fields))
    if "preview" in fields:
        return _form(request, space, job, fields)
    try:
        return go_to(f"/jobs/{_save(space, job, fields).name}")
    except CronwiseError as error:
        return _form(request, space, job, fields, error)


@routes.get("/new")
def new_job(request: Request, space: Definer) -> Response:
    return _form(request, space, None)


@routes.post("/new")
def add_job(request: Request, space: Definer, fields: Fields) -> Response:
    return _submit(request, space, None, fields)


@routes.get("/jobs/{job}/edit")
def edit_form(request: Request, space: Definer, job: str) -> Response:
    return _form(request, space, space.job(job))


@routes.post("/jobs/{job}/edit")
def edit_job(request: Request, space: Definer, job: str, fields: Fields) -> Response:
    return _submit(request, space, space.job(job), fields)
