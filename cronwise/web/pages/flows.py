"""The pages of flows: all of them, the grid of one, and one instance."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response

from cronwise.core.time.instants import END_OF_TIME, format_instant
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight import browse
from cronwise.operations.insight.graphs import MOST_SLOTS, Choice, job_graph
from cronwise.operations.runs.backfills import can_backfill
from cronwise.operations.runs.instances import FlowStatus, can_run, resume_instance
from cronwise.web.common.access import Operator, Reader
from cronwise.web.common.rendering import render
from cronwise.web.common.viewer import viewer_zone
from cronwise.web.pages.lists import next_page
from cronwise.web.pages.login import go_to
from cronwise.web.shapes.graph import lay_out
from cronwise.web.shapes.grid import lay_out_grid
from cronwise.web.shapes.steps import lay_out_steps

_MOST_DRAWN, _LISTED = 120, 5
_SLOT_COUNTS = (30, 90)
_TROUBLED = (FlowStatus.FAILED, FlowStatus.UNFINISHED)

routes = APIRouter()


@routes.get("/flows")
def flows(
    request: Request,
    space: Reader,
    job: str = "",
    at: str | None = None,
    run: str | None = None,
    slots: Annotated[int, Query(ge=1, le=MOST_SLOTS)] = _SLOT_COUNTS[0],
    before: Annotated[int | None, Query(ge=0, le=END_OF_TIME)] = None,
) -> Response:
    if not job:
        return _all_flows(request, space)
    if at or run:
        choice = Choice(at or None, run or None, zone=viewer_zone(request))
        return _one_flow(request, space, job, choice)
    # One slot more than is shown tells whether there are older ones.
    return _one_flow(request, space, job, Choice(limit=slots + 1, before=before))


def _all_flows(request: Request, space: Workspace) -> Response:
    found, cards = job_graph(space, None, most=_MOST_DRAWN), []
    for drawing in lay_out(found):
        names = {box.node.job.name for box in drawing.boxes}
        cards.append((drawing, [flow for flow in found.flows if flow.jobs[0].name in names]))
    return render(request, "flows.html", cards=cards, is_partial=found.is_partial, most=_MOST_DRAWN)


def _one_flow(request: Request, space: Workspace, reference: str, choice: Choice) -> Response:
    found = job_graph(space, reference, choice, _MOST_DRAWN)
    flow, zone, now = found.flows[0], viewer_zone(request), space.clock()
    values = {
        "job": space.job(reference),
        "root": flow.jobs[0],
        "flow": flow,
        "run": choice.run,
        "drawings": lay_out(found),
        "timeline": flow.instance and lay_out_steps(flow.jobs, flow.instance, now, zone),
        "can_run": can_run(flow.jobs[0]),
        "can_backfill": can_backfill(space, flow.jobs[0]),
        "is_partial": found.is_partial,
        "most": _MOST_DRAWN,
    }
    if flow.recent is None or choice.limit is None:
        return render(request, "flow.html", grid=None, **values)
    slots, names = choice.limit - 1, {job.id: job.name for job in flow.jobs}
    shown, newest = flow.recent[:slots], flow.instance and flow.instance.slot
    backfills = [each for each in browse.backfills(space, None) if each.job_id in names]
    return render(
        request,
        "flow.html",
        grid=lay_out_grid(shown, zone, flow.zone),
        slots=slots,
        counts=_SLOT_COUNTS,
        before=choice.before,
        older=next_page(request, "before", shown[-1].slot if flow.recent[slots:] else None),
        troubled=[each for each in shown if each.status in _TROUBLED and each.slot != newest],
        backfills=[(each, names[each.job_id]) for each in backfills[:_LISTED]],
        listed=_LISTED,
        **values,
    )


@routes.post("/flows/resume")
def resume(space: Operator, job: Annotated[str, Form()], at: Annotated[str, Form()]) -> Response:
    instance = job_graph(space, job, Choice(at), _MOST_DRAWN).flows[0].instance
    assert instance  # A time without one is refused.
    resume_instance(space, instance)
    return go_to("/flows?" + urlencode({"job": job, "at": format_instant(instance.slot)}))
