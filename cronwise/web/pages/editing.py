"""The form that adds or edits a job."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, Request, Response

from cronwise.core.errors import ChangedMeanwhile, CronwiseError, NotFound
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import CALENDAR, INPUTS, SCHEDULE, JobSpec
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.phrases import schedule_in_words
from cronwise.operations.insight.reports import coming_runs
from cronwise.operations.jobs import requests
from cronwise.web.common.access import Definer
from cronwise.web.common.errors import explain
from cronwise.web.common.rendering import render
from cronwise.web.common.unsent import text_fields
from cronwise.web.common.viewer import viewer_zone
from cronwise.web.pages.job_form import SCHEDULES, changes_to, fields_of, sections
from cronwise.web.pages.job_merge import Conflict, decode_original, encode_original, merge
from cronwise.web.pages.login import UnsentFields, go_to

_PREVIEWED = 5

routes = APIRouter()


async def _read_fields(request: Request) -> dict[str, str]:
    return text_fields(await request.form())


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
    fields: dict[str, str],
    error: CronwiseError | None = None,
    *,
    conflicts: Sequence[Conflict] = (),
    ended: Job | None = None,
    is_unsent: bool = False,
) -> Response:
    status, message = explain(error) if error else (200, None)
    return render(
        request,
        "form.html",
        409 if conflicts or ended else status,
        job=job,
        conflicts=conflicts,
        ended=ended,
        ended_version=ended and _version(ended),
        is_unsent=is_unsent,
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


def _shown(space: Workspace, job: Job) -> dict[str, str]:
    return {"name": job.name} | fields_of(_spec(space, job))


def _starting_point(space: Workspace, job: Job) -> dict[str, str]:
    """The hidden fields by which a form's own changes are later told from those of others."""
    return {"seen": _version(job), "original": encode_original(_shown(space, job))}


def _create(space: Workspace, name: str, fields: dict[str, str], **how: bool) -> Job:
    values = changes_to(JobSpec(tz=space.system_zone()), fields)
    requests.require_essentials({"cron": None, "command": None} | values)
    return requests.create_job(space, name, values, **how)


def _add(request: Request, space: Workspace, fields: dict[str, str]) -> Response:
    name = fields.get("name", "").strip()
    ended = requests.ended_job_named(space, name)
    if ended and fields.get("replaces") != _version(ended):
        return _form(request, space, None, fields, ended=ended)
    return go_to(f"/jobs/{_create(space, name, fields, replacing=False, only_new=not ended).name}")


def _save(space: Workspace, job: Job, fields: dict[str, str]) -> Response:
    if job.problem():
        return go_to(f"/jobs/{_create(space, job.name, fields, replacing=True).name}")
    name, values = fields.get("name", "").strip(), changes_to(job.spec, fields)
    saved = requests.update_job(space, job, None if name == job.name else name, values)
    return go_to(f"/jobs/{saved.name}")


def _submit(
    request: Request, space: Workspace, job: Job | None, fields: dict[str, str]
) -> Response:
    preview, conflicts = fields.get("preview"), list[Conflict]()
    if job and not job.problem() and fields.get("seen") != _version(job):
        original = decode_original(fields.get("original", ""))
        fields, conflicts = merge(original, fields, _shown(space, job))
        fields |= _starting_point(space, job)
    if preview == "alone":
        return render(request, "preview.html", preview=_preview(space, job, fields))
    if preview is not None or conflicts:
        return _form(request, space, job, fields, conflicts=conflicts)
    try:
        return _save(space, job, fields) if job else _add(request, space, fields)
    except ChangedMeanwhile:  # Within this very request, so there is more to merge.
        return _submit(request, space, job and space.job(str(job.id)), fields)
    except CronwiseError as error:
        return _form(request, space, job, fields, error)


@routes.get("/new")
def new_job(request: Request, space: Definer, unsent: UnsentFields) -> Response:
    fields = unsent or fields_of(_spec(space, None)) | {"tz": viewer_zone(request)}
    return _form(request, space, None, fields, is_unsent=bool(unsent))


@routes.post("/new")
def add_job(request: Request, space: Definer, fields: Fields) -> Response:
    return _submit(request, space, None, fields)


@routes.get("/jobs/{reference}/edit")
def edit_form(request: Request, space: Definer, reference: str, unsent: UnsentFields) -> Response:
    job = space.job(reference)
    fields = unsent or _shown(space, job) | _starting_point(space, job)
    return _form(request, space, job, fields, is_unsent=bool(unsent))


@routes.post("/jobs/{reference}/edit")
def edit_job(request: Request, space: Definer, reference: str, fields: Fields) -> Response:
    try:
        job = space.job(reference)
    except NotFound:
        gone = NotFound("this job no longer exists.", "You can add it anew from what you typed.")
        return _form(request, space, None, fields, gone)
    return _submit(request, space, job, fields)
