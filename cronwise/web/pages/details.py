"""The page of one job, and of one run."""

import re
from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import OPTIONS, SCHEDULE
from cronwise.core.model.run import Run
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction
from cronwise.operations.insight.graphs import place_in_flow
from cronwise.operations.insight.reports import coming_runs
from cronwise.operations.insight.summaries import job_summary, log_tail
from cronwise.operations.insight.why.slots import explain, explain_run
from cronwise.operations.jobs.warnings import job_warnings
from cronwise.operations.runs.available import job_actions, run_actions
from cronwise.operations.runs.backfills import can_backfill
from cronwise.operations.runs.instances import FlowStatus, can_run
from cronwise.operations.runs.missing_output import MissingOutput, missing_output
from cronwise.web.common.access import Reader
from cronwise.web.common.rendering import render
from cronwise.web.pages.job_form import as_typed
from cronwise.web.shapes.chart import duration_chart

_HISTORY, _CHARTED = 10, 40
_LINES, _SIZE = 500, 100_000

routes = APIRouter()


class Log(NamedTuple):
    run: Run
    text: str  # The end of the log. For a run in progress, the script streams the rest.
    is_whole: bool
    missing: MissingOutput | None
    lines: int = _LINES


def _log(space: Workspace, run: Run) -> Log:
    text, is_whole = log_tail(space, run, _LINES, _SIZE)
    return Log(
        run, re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text), is_whole, missing_output(space, run)
    )


def _settings(job: Job) -> list[tuple[str, str]]:
    """The options that differ from their defaults, except those that describe the schedule."""
    values = {} if job.problem() else job.spec.stored()
    return [
        (OPTIONS[name].flag[2:], as_typed(OPTIONS[name], value))
        for name, value in values.items()
        if OPTIONS[name].section != SCHEDULE and name != "description"
    ]


@routes.get("/jobs/{reference}")
def job_page(request: Request, space: Reader, reference: str) -> Response:
    stored = space.job(reference)
    summary, story = job_summary(space, stored, 5 * _CHARTED), explain(space, stored, None)
    report, runs, latest = summary.report, summary.runs, summary.latest_started
    job = report.job
    is_readable = report.problem is None
    dead = next((run for run in story.runs if run.is_dead_letter), None)
    in_unfinished_flow = story.runs[-1] if story.flow_status == FlowStatus.UNFINISHED else None
    return render(
        request,
        "job.html",
        job=job,
        report=report,
        story=story.sentences,
        dead=dead,
        can=job_actions(space, stored),
        can_for_dead=dead and run_actions(space, dead),
        warnings=job_warnings(space, job.spec) if is_readable else [],
        coming=coming_runs(job, story.now, 3) if report.next_run_at else [],
        settings=_settings(job),
        runs=runs[:_HISTORY],
        chart=duration_chart([run for run in runs if run.duration is not None][:_CHARTED][::-1]),
        log=latest and _log(space, latest),
        is_in_a_flow=summary.is_in_a_flow,
        place=in_unfinished_flow and place_in_flow(space, in_unfinished_flow),
        can_run=can_run(stored),
        can_backfill=can_backfill(space, stored),
    )


@routes.get("/runs/{reference}")
def run_page(request: Request, space: Reader, reference: str) -> Response:
    run = space.run(reference)
    story, redaction = explain_run(space, run), Redaction(space)
    return render(
        request,
        "run.html",
        run=redaction.run(run),
        story=story.sentences,
        attempts=list(map(redaction.run, story.runs[::-1])),
        log=_log(space, run),
        can=run_actions(space, run),
        place=place_in_flow(space, run),
    )
