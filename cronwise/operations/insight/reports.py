"""Reports on jobs and runs, with the JSON that scripts may rely on."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from cronwise.core.jobs.job import LIVE, Job
from cronwise.core.jobs.spec import OPTIONS
from cronwise.core.model.limits import DEFAULT_GROUP
from cronwise.core.model.run import FAILURES, VERDICTS, Run, RunSummary, Status, traceparent
from cronwise.core.options.period import ALL_TIME, Period
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.durations import to_seconds
from cronwise.core.time.instants import format_instant, format_optional
from cronwise.engine.workspace import Workspace
from cronwise.store.values import decode_values

RECENT_RUNS = 10


class JobReport(NamedTuple):
    job: Job
    problem: str | None = None
    recent: Sequence[RunSummary] = ()  # Newest first.
    slots: Sequence[RunSummary] = ()  # One run for each recent slot, newest first.
    # The finished run of the newest slot. It is a skipped run only if there is no other.
    last_run: RunSummary | None = None
    failing: bool = False

    @property
    def next_run_at(self) -> int | None:
        return None if self.problem else self.job.next_run_at()

    def to_json(self) -> dict[str, Any]:
        job, last = self.job, self.last_run
        return {
            "id": job.id,
            "name": job.name,
            "state": job.state,
            "next_run_at": format_optional(self.next_run_at),
            "last_status": last.status if last else None,
            "paused_until": format_optional(job.paused_until),
            "error": self.problem,
            **(dict.fromkeys(OPTIONS) if self.problem else job.spec.to_json()),
        }


def run_to_json(run: Run) -> dict[str, Any]:
    return {
        "id": run.id,
        "job": run.job,
        "attempt": run.attempt,
        "status": run.status,
        "trigger": run.trigger,
        "scheduled_at": format_instant(run.slot),
        "last_scheduled_at": format_instant(run.last_slot),
        "started_at": format_optional(run.started_at),
        "finished_at": format_optional(run.finished_at),
        "exit_code": run.exit_code,
        "signal": run.signal,
        "reason": run.reason,
        "cause": run.cause_word,
        "count": run.slots,
        "due_at": format_optional(run.due_at),
        "waits_for": run.wait,
        "dead": run.is_dead_letter,
        "duration": None if run.duration is None else to_seconds(run.duration),
        "cpu_time": None if run.cpu_time is None else to_seconds(run.cpu_time),
        "peak_memory": run.peak_memory,
        "traceparent": run.trace and traceparent(run.trace, run.id),
        "backfill": run.origin.backfill_id,
        "outputs": decode_values(run.outputs),
        "env": decode_values(run.variables),
    }


def report_job(space: Workspace, job: Job) -> JobReport:
    standing, problem = space.store.standing, job.problem()
    recent = standing.recent(job.id, RECENT_RUNS)
    # Without reruns, as for most jobs, that one query answers everything.
    has_reruns = any(run.is_rerun for run in recent)
    slots = standing.recent_slots(job.id, RECENT_RUNS) if has_reruns else recent

    def latest(*statuses: Status) -> RunSummary | None:
        found = next((run for run in recent if run.status in statuses), None)
        is_certain = not has_reruns and (found or len(recent) < RECENT_RUNS)
        return found if is_certain else standing.newest(job.id, statuses)

    verdict = latest(*VERDICTS)
    last = latest(*VERDICTS, Status.CANCELLED, Status.MISSED)
    failing = problem is not None or (verdict is not None and verdict.status in FAILURES)
    return JobReport(job, problem, recent, slots, last or latest(Status.SKIPPED), failing)


def list_jobs(
    space: Workspace,
    ended_too: bool = False,
    failed_only: bool = False,
    tags: list[str] | None = None,
    group: str | None = None,
) -> list[JobReport]:
    reports = []
    for job in space.store.jobs.all(ended_too or failed_only):
        if tags and (job.problem() or not set(tags) <= set(job.spec.tag)):
            continue
        if group and group != (job.option_if_set("group") or DEFAULT_GROUP):
            continue
        report = report_job(space, job)
        # A one-time job that failed is done, but `--failed` is where one would look for it.
        if not failed_only or (report.failing and (ended_too or job.state != "cancelled")):
            reports.append(report)
    return reports


def list_runs(
    space: Workspace,
    reference: str | None,
    status: str | None,
    limit: int,
    period: Period = ALL_TIME,
) -> list[Run]:
    job_id = None if reference is None else space.job(reference).id
    return space.store.history.newest(job_id, status, limit or -1, period)


def coming_times(timetable: Timetable, after: int, count: int) -> list[int]:
    return list(islice(_due_times(timetable, after), count))


def _due_times(timetable: Timetable, after: int) -> Iterator[int]:
    # With jitter, the last slot before `after` may still have its run ahead.
    for slot in timetable.newest(1, after - timetable.jitter, after):
        if timetable.due(slot) > after:
            yield timetable.due(slot)
    yield from map(timetable.due, timetable.slots_after(after))


def coming_runs(job: Job, now: int, count: int, after: int | None = None) -> list[int]:
    """The job's next run times. With `after`, the job's cursor and any pause are ignored."""
    timetable = job.timetable().unavoided()
    if job.state not in LIVE:
        return []
    if job.spec.every and job.spec.start is None and after is not None:
        after = max(after, job.anchor)
    if after is not None:
        return coming_times(timetable, after, count)
    slots = timetable.slots_after(max(job.cursor, job.paused_until or 0, now - timetable.jitter))
    return list(islice((due for due in map(timetable.due, slots) if due > now), count))


def overview(space: Workspace) -> dict[str, Any]:
    """The figures of `status`. What it says of the daemon comes from `health.py`."""
    load = space.store.queue.totals()
    return {
        "jobs": space.store.jobs.count_live(),
        "running": load.running,
        "queued": load.queued,
        "database": space.home.database,
    }
