"""What the pages' buttons do. Each leads to a page that shows the result."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from cronwise.core.errors import BadInput
from cronwise.operations.jobs import lifecycle, requests
from cronwise.operations.jobs.remove import remove_jobs
from cronwise.operations.runs import dead_letters, manual_runs
from cronwise.web.common.access import Canceller, CurrentPrincipal, Definer, Operator
from cronwise.web.pages.login import go_to

routes = APIRouter()

Switch = Annotated[bool, Form()]
Back = Annotated[str, Form()]


@routes.post("/jobs/{job}/run")
def run(space: Operator, job: str, downstream: Switch = False) -> Response:
    return go_to(f"/jobs/{manual_runs.request_run(space, job, downstream).job}")


@routes.post("/jobs/{job}/kill")
def kill(space: Operator, job: str, runs: Annotated[str, Form()] = "") -> Response:
    """With `runs`, only those that the page showed, and none that has started since."""
    name = space.job(job).name
    if runs:
        manual_runs.kill_unless_ended(space, runs.split())
    else:
        manual_runs.kill_job(space, job)
    return go_to(f"/jobs/{name}")


@routes.post("/jobs/{job}/pause")
def pause(space: Operator, job: str) -> Response:
    return go_to(f"/jobs/{lifecycle.pause_jobs(space, [job], None)[0].name}")


@routes.post("/jobs/{job}/resume")
def resume(space: Operator, principal: CurrentPrincipal, job: str) -> Response:
    return go_to(f"/jobs/{requests.resume_job(space, principal.token, job).name}")


@routes.post("/jobs/{job}/cancel")
def cancel(space: Canceller, job: str) -> Response:
    return go_to(f"/jobs/{lifecycle.cancel_jobs(space, [job], kill=False)[0].name}")


@routes.post("/jobs/{job}/remove")
def remove(space: Definer, job: str, sure: Switch = False) -> Response:
    if not sure:
        raise BadInput("tick the box to say that its history and logs may be deleted too.")
    remove_jobs(space, [job])
    return go_to("/jobs")


@routes.post("/runs/{run}/kill")
def kill_run(space: Operator, run: str) -> Response:
    manual_runs.kill_unless_ended(space, [run])
    return go_to(f"/runs/{run}")


@routes.post("/runs/{run}/retry")
def retry(space: Operator, run: str, downstream: Switch = False) -> Response:
    return go_to(f"/runs/{dead_letters.retry_run(space, run, downstream).id}")


@routes.post("/runs/{run}/dismiss")
def dismiss(space: Operator, run: str, back: Back = "/dead") -> Response:
    dead_letters.dismiss_runs(space, [run])
    return go_to(back)
