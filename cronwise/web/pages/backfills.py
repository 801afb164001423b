"""The pages of backfills: a form, its preview, one backfill's progress, and the list."""

from itertools import islice
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from cronwise.core.errors import BadInput
from cronwise.core.jobs.backfill import MOST_PARALLEL, Backfill
from cronwise.core.jobs.job import Job
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.time.instants import in_zone
from cronwise.core.time.zones import load_zone
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import refuse_to_start_others
from cronwise.operations.insight import browse
from cronwise.operations.runs import backfills
from cronwise.operations.runs.available import can_run_flow
from cronwise.web.api.common import Before
from cronwise.web.common.access import Operator, Reader
from cronwise.web.common.errors import explain
from cronwise.web.common.rendering import render
from cronwise.web.common.viewer import viewer_zone
from cronwise.web.pages.lists import PAGE, next_page
from cronwise.web.pages.login import go_to

_LISTED = 100

routes = APIRouter(prefix="/backfills")


class BackfillForm(BaseModel):
    """The fields as they were typed. They travel in the query, from the form to the start."""

    job: str
    start: str = ""
    end: str = ""
    parallel: str = "1"
    downstream: bool = False
    only_failed: bool = False
    also: list[str] = []

    def query(self, **changes: object) -> str:
        return urlencode(self.model_dump() | changes, doseq=True)

    def read(self, space: Workspace, job: Job, zone: str) -> backfills.BackfillRequest:
        if not (self.start.strip() and self.end.strip()):
            raise BadInput("a backfill needs both ends of its range.", "Fill in From and To.")
        first, last = backfills.read_range(space, job, self.start, self.end, zone)
        parallel = read_flag("parallel", kinds.number(1, MOST_PARALLEL), self.parallel or "1")
        others = [each for each in space.jobs(self.also) if self.downstream and each.id != job.id]
        return backfills.BackfillRequest(
            first, last, self.downstream, parallel, self.only_failed, others
        )


Typed = Annotated[BackfillForm, Query()]


@routes.get("")
def list_backfills(
    request: Request, space: Reader, job: str = "", before: Before = None
) -> Response:
    owner = space.job(job) if job else None
    found = [each for each in browse.backfills(space, owner) if not before or each.id < before]
    shown = [(each, space.job(str(each.job_id)).name) for each in found[:PAGE]]
    more = next_page(request, "before", found[PAGE - 1].id if found[PAGE:] else None)
    return render(request, "backfills.html", backfills=shown, job=owner, more=more)


@routes.get("/new")
def new(request: Request, space: Operator, form: Typed) -> Response:
    if "start" not in request.query_params:
        form.downstream = True  # A blank form offers the whole flow.
    return _form(request, space, form)


def _form(
    request: Request, space: Workspace, form: BackfillForm, status: int = 200, error: str = ""
) -> Response:
    job = space.job(form.job)
    return render(
        request,
        "backfill_form.html",
        status,
        job=job,
        form=form,
        error=error,
        own_zone=backfills.scheduled_job(space, job).zone,
        can_run_flow=can_run_flow(space, job),
        further_roots=backfills.further_roots(space, job),
    )


@routes.get("/preview")
def preview(request: Request, space: Operator, form: Typed) -> Response:
    job, zone = space.job(form.job), viewer_zone(request)
    try:
        wanted = form.read(space, job, zone)
        if wanted.downstream:
            refuse_to_start_others(space, job.id, *(other.id for other in wanted.others))
        plan = backfills.plan_backfill(space, job, wanted, space.clock())
    except BadInput as error:
        return _form(request, space, form, *explain(error))
    return render(
        request,
        "backfill_preview.html",
        job=job,
        plan=plan,
        names=[each.name for each in (job, *wanted.others)],
        slots=list(islice(plan.remaining(), _LISTED)),
        left_out=list(backfills.joins_left_out(space, job, wanted)),
        own_zone=backfills.scheduled_job(space, job).zone,
        typed=form.query(),
        exact=form.query(**_range_of(plan, zone)),  # "2h ago" must not move meanwhile.
    )


def _range_of(backfill: Backfill, zone: str) -> dict[str, str]:
    """With their offsets, since an hour can occur twice."""
    ends = {"start": backfill.first, "end": backfill.last}
    return {name: in_zone(at, load_zone(zone)).isoformat(" ") for name, at in ends.items()}


@routes.post("")
def start(request: Request, space: Operator, form: Typed) -> Response:
    wanted = form.read(space, space.job(form.job), viewer_zone(request))
    return go_to(f"/backfills/{backfills.start_backfill(space, form.job, wanted).id}")


@routes.get("/{reference}")
def backfill_page(request: Request, space: Reader, reference: str) -> Response:
    backfill = backfills.find_backfill(space, reference)
    job = space.job(str(backfill.job_id))
    failures, own_zone = backfills.failures_of(space, backfill)
    again = BackfillForm(
        job=job.name,
        parallel=str(backfill.parallel),
        downstream=bool(backfill.downstream),
        only_failed=True,
        also=[each.name for each in backfills.further_roots_of(space, backfill)],
    ).query(**_range_of(backfill, viewer_zone(request)))
    can_repeat = backfill.finished_at is not None and backfills.can_backfill(space, job)
    return render(
        request,
        "backfill.html",
        backfill=backfill,
        job=job,
        failures=failures,
        own_zone=own_zone,
        can_cancel=backfills.can_cancel(space, backfill),
        again=f"/backfills/preview?{again}" if can_repeat else "",
        listed=_LISTED,
    )


@routes.post("/{reference}/cancel")
def cancel(space: Operator, reference: str) -> Response:
    return go_to(f"/backfills/{backfills.cancel_backfill(space, reference).id}")
