"""The form that runs a job for one slot, with variables if need be."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from cronwise.core.errors import BadInput
from cronwise.core.model.tokens import Right
from cronwise.core.time.instants import in_zone
from cronwise.core.time.parsing import names_a_whole_day
from cronwise.core.time.zones import load_zone
from cronwise.engine.workspace import Workspace
from cronwise.operations.runs.available import can_run_flow
from cronwise.operations.runs.manual_runs import request_run, slot_at
from cronwise.web.common.access import CurrentPrincipal, Operator
from cronwise.web.common.errors import explain
from cronwise.web.common.rendering import render
from cronwise.web.common.viewer import viewer_zone
from cronwise.web.pages.login import go_to

routes = APIRouter(prefix="/jobs/{reference}/run-for-slot")


class SlotForm(BaseModel):
    at: str = ""
    downstream: bool = False
    env: str = ""
    confirmed: str = ""  # The date whose other reading the user has been shown.


@routes.get("")
def slot_form(request: Request, space: Operator, reference: str) -> Response:
    return _form(request, space, reference, SlotForm(downstream=True))


def _form(
    request: Request,
    space: Workspace,
    reference: str,
    form: SlotForm,
    status: int = 200,
    error: str = "",
) -> Response:
    job = space.job(reference)
    values = {"own_zone": space.zone_of(job), "can_run_flow": can_run_flow(space, job)}
    return render(request, "slot_form.html", status, job=job, form=form, error=error, **values)


@routes.post("")
def run_for_slot(
    request: Request,
    space: Operator,
    principal: CurrentPrincipal,
    reference: str,
    form: Annotated[SlotForm, Form()],
) -> Response:
    env = [line.strip() for line in form.env.split("\n") if line.strip()]
    if env:
        principal.token.require(Right.DEFINE)  # A variable can run a command.
    at, zone = form.at.strip() or None, viewer_zone(request)
    try:
        if at and at != form.confirmed and (notice := _other_date(space, reference, at, zone)):
            form.confirmed = at
            return _form(request, space, reference, form, 409, notice)
        run = request_run(space, reference, form.downstream, at, env, zone)
    except BadInput as error:
        return _form(request, space, reference, form, *explain(error))
    return go_to(f"/runs/{run.id}")


def _other_date(space: Workspace, reference: str, at: str, zone: str) -> str | None:
    """Someone who types a date may mean the job's, and would then overwrite another day's work."""
    job = space.job(reference)
    slot, own_zone = slot_at(space, job, at, zone), space.zone_of(job)
    here, there = (in_zone(slot, load_zone(each)).date() for each in (zone, own_zone))
    if here == there or not names_a_whole_day(at, zone):
        return None
    return (
        f"Nothing was run yet. For your slot of {here}, the job is given the date {there}, as it "
        f"is in {own_zone}. Press Run again if you mean that, or change the date."
    )
