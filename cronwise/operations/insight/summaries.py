"""Summaries of the whole installation and of one job, redacted for the caller."""

from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.graph import TO_JOBS
from cronwise.core.model.run import Run, Status
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction
from cronwise.operations.insight import browse
from cronwise.operations.insight.reports import JobReport
from cronwise.operations.jobs.link_checks import named_jobs
from cronwise.operations.runs.finding import newest_started
from cronwise.store.listing import Counts


class InstallationSummary(NamedTuple):
    counts: Counts
    failing: list[JobReport]
    latest: dict[int, Run]  # The last run of each failing job, by the job's id.
    unfinished: list[Run]  # Running runs come before queued ones.
    coming: list[JobReport]


class JobSummary(NamedTuple):
    report: JobReport
    runs: list[Run]  # Newest first.
    latest_started: Run | None  # For the newest slot.
    is_in_a_flow: bool


class LogTail(NamedTuple):
    text: str
    is_whole: bool


def installation_summary(space: Workspace, limit: int) -> InstallationSummary:
    """`limit` applies to each kind of item: failing, running, queued and coming."""
    failing = browse.job_reports(space, browse.failing_jobs(space, "", "", limit).items)
    latest = space.store.history.these(each.last_run.id for each in failing if each.last_run)
    coming = browse.job_reports(space, space.store.listing.soonest(space.group, limit))
    return InstallationSummary(
        counts=browse.counts(space),
        failing=failing,
        latest={run.job_id: run for run in map(Redaction(space).run, latest)},
        unfinished=[
            run
            for status in (Status.RUNNING, Status.QUEUED)
            for run in browse.runs(space, None, status, None, limit).items
        ],
        coming=sorted(
            (each for each in coming if each.next_run_at), key=lambda each: each.next_run_at or 0
        ),
    )


def job_summary(space: Workspace, job: Job, most_runs: int) -> JobSummary:
    store, (report,) = space.store, browse.job_reports(space, [job])
    names_others = report.problem is None and named_jobs(job.spec)
    return JobSummary(
        report=report,
        runs=list(map(Redaction(space).run, store.history.newest(job.id, limit=most_runs))),
        latest_started=newest_started(space, job),
        is_in_a_flow=bool(names_others or store.links.to(job.name, TO_JOBS)),
    )


def log_tail(space: Workspace, run: Run, most_lines: int, most_bytes: int) -> LogTail:
    text = space.deployment.end_of_log(run, most_lines, most_bytes)
    return LogTail(text, run.output_size <= most_bytes and text.count("\n") + 1 < most_lines)
