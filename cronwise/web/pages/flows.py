"""The pages of flows."""

from fastapi import APIRouter, Request, Response

from cronwise.operations.insight.graphs import job_graph
from cronwise.web.common.access import Reader
from cronwise.web.common.rendering import render
from cronwise.web.shapes.graph import lay_out

_MOST_DRAWN = 120

routes = APIRouter()


@routes.get("/flows")
def flows(request: Request, space: Reader, job: str = "") -> Response:
    found = job_graph(space, job or None, most=_MOST_DRAWN)
    owner = space.job(job) if job else None
    return render(request, "flows.html", drawings=lay_out(found), graph=found, job=owner)
