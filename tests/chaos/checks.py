"""The promises, checked between the history and what the jobs themselves wrote."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from chaos.jobs import GRAIN, JOBS, Job

_TWENTY_YEARS = 20 * 365 * 86_400_000
_FAILURES = ("failed", "timed_out", "lost")


class Mark(NamedTuple):
    """A line in a job's own file."""

    job: str
    kind: str
    key: str
    attempt: int
    run: int
    scheduled_at: str
    uptime: float


class Alert(NamedTuple):
    """A line that a hook wrote."""

    run: int
    count: int


@dataclass
class Evidence:
    jobs: list[Job]
    marks: list[Mark]
    alerts: list[Alert]
    runs: list[dict]  # From `cronwise runs --json`, each with the name of its `runner`.
    workers: int
    killed_runners: set[str]
    integrity: str


def read_marks(folder):
    rows = ((path.name, *line.split()) for path in folder.iterdir() for line in lines_of(path))
    return [
        Mark(job, kind, key, int(attempt), int(run), slot, float(uptime))
        for job, kind, key, attempt, run, slot, uptime in rows
    ]


def read_alerts(path):
    rows = [line.split() for line in lines_of(path)]
    return [Alert(int(row[1]), int(row[2])) for row in rows if row[0] in _FAILURES]


def lines_of(path):
    return path.read_text().splitlines()


def started_twice(evidence):
    starts = Counter((mark.key, mark.attempt) for mark in evidence.marks if mark.kind == "start")
    for (key, attempt), times in starts.items():
        if times > 1:
            yield f"attempt {attempt} of {key} started {times} times"


def history_is_untrue(evidence):
    runs = {run["id"]: run for run in evidence.runs}
    exit_codes = {job.name: job.exit_code for job in evidence.jobs}
    kinds = defaultdict(set)
    for mark in evidence.marks:
        kinds[mark.run].add(mark.kind)
        run = runs.get(mark.run)
        if not run or not run["started_at"] or run["scheduled_at"] != mark.scheduled_at:
            yield f"run {mark.run} of {mark.job} ran, but the history has {run}"
    can_time_out = {job.name for job in evidence.jobs if "timeout" in job.options}
    for run in evidence.runs:
        if run["status"] == "timed_out" and run["job"] not in can_time_out:
            yield f"run {run['id']} timed out, but {run['job']} has no timeout"
        if run["status"] not in ("succeeded", "failed"):
            continue
        exit_code = 0 if "calm" in kinds[run["id"]] else exit_codes[run["job"]]
        if not kinds[run["id"]] >= {"start", "end"} or run["exit_code"] != exit_code:
            yield f"the job marked {sorted(kinds[run['id']])}, but the history has {run}"


def slot_not_accounted_once(evidence):
    stretches = defaultdict(list)
    for run in evidence.runs:
        if run["attempt"] == 1:
            stretches[run["job"]].append((_instant(run["scheduled_at"]), run["count"]))
    for job in evidence.jobs:
        own = stretches.pop(job.name, [])
        if not job.grids:
            if [count for _, count in own] != [1]:
                yield f"the one-time {job.name} has the rows {own}"
            continue
        # What ran under a wrong year stays on record, but is no slot of the right one.
        own = [each for each in own if each[0] < job.grids[-1].closed.latest + _TWENTY_YEARS]
        for grid in job.grids:
            on_grid = sorted(each for each in own if each[0] % GRAIN == grid.remainder)
            yield from (f"{job.name}: {problem}" for problem in _gaps_and_doubles(grid, on_grid))
        remainders = {grid.remainder for grid in job.grids}
        if strays := [slot for slot, _ in own if slot % GRAIN not in remainders]:
            yield f"{job.name}: {strays[:3]} are slots of a schedule that was refused"
    for name in stretches:
        yield f"{name} has runs, though adding it failed"


def _gaps_and_doubles(grid, stretches):
    def after(instant):
        return instant + grid.interval - (instant - grid.remainder) % grid.interval

    owed = after(grid.opened.latest)  # The first slot that must have a row.
    allowed = after(grid.opened.earliest)  # The first that may.
    for first, count in stretches:
        if first < allowed or after(first - 1) != first:
            yield f"slot {first} has a row too many"
        if first > owed:
            yield f"slot {owed} has no row, up to {first}"
        owed = allowed = max(allowed, first + count * grid.interval)
    if owed <= grid.closed.earliest:
        yield f"slot {owed} has no row, nor any after it"
    if stretches and allowed - grid.interval > grid.closed.latest:
        yield f"slot {allowed - grid.interval} has a row, but never came"


def retried_wrongly(evidence):
    retries = {job.name: int(job.options["retries"]) for job in evidence.jobs}
    for attempts in _runs_by_trace(evidence):
        *earlier, last = attempts
        ran = [each for each in attempts if each["started_at"]]
        dead = [each for each in ran[-1:] if each["status"] in _FAILURES]
        numbers = [each["attempt"] for each in attempts]
        if (
            numbers != list(range(1, min(len(attempts), retries[last["job"]] + 1) + 1))
            or any(each["status"] not in _FAILURES for each in earlier)
            or [each for each in attempts if each["dead"]] != dead
        ):
            yield f"the attempts of one run are {attempts}"


def alert_lost_or_false(evidence):
    """A hook may hear twice of one that was cut off, and once of several that were folded."""
    owed, heard = Counter(), Counter()
    dead = {run["id"]: run["job"] for run in evidence.runs if run["dead"]}
    for attempts in _runs_by_trace(evidence):
        if attempts[-1]["status"] != "cancelled":
            owed[attempts[0]["job"]] += any(each["dead"] for each in attempts)
    for alert in evidence.alerts:
        heard[dead.get(alert.run)] += alert.count
        if alert.run not in dead:
            yield f"run {alert.run} raised an alert, but is no final failure"
    for job, unheard in (owed - heard).items():
        yield f"{unheard} of the {owed[job]} final failures of {job} raised no alert"


def _runs_by_trace(evidence):
    by_trace = defaultdict(list)
    for run in sorted(evidence.runs, key=lambda run: run["id"]):
        if run["traceparent"]:
            by_trace[run["traceparent"].split("-")[1]].append(run)
    return by_trace.values()


def forbidden_overlap(evidence):
    by_job = defaultdict(list)
    for mark in evidence.marks:
        by_job[mark.job].append(mark)
    for job in evidence.jobs:
        if (most := most_at_once(by_job[job.name])) > job.at_once:
            yield f"{job.name} ran {most} times at once"


def pool_exceeded(evidence):
    if (most := most_at_once(evidence.marks)) > evidence.workers:
        yield f"{most} jobs ran at once on {evidence.workers} workers"


def most_at_once(marks):
    """Runs that only touch, within the clock's 10 ms, are not counted together."""
    times = defaultdict(list)
    for mark in marks:
        times[mark.run].append(mark.uptime)
    spans = [(min(each), max(each)) for each in times.values() if min(each) < max(each)]
    running = most = 0
    for _, change in sorted(edge for start, end in spans for edge in ((start, 1), (end, -1))):
        running += change
        most = max(most, running)
    return most


def work_left_undone(evidence):
    """Rows that say `missed` would satisfy every other check."""
    started = {mark.job for mark in evidence.marks}
    if len(started) < JOBS // 2:
        yield f"only {len(started)} jobs ever started"


def left_unfinished(evidence):
    for run in evidence.runs:
        if run["status"] in ("running", "queued"):
            yield f"run {run['id']} of {run['job']} is still {run['status']}"


def lost_without_cause(evidence):
    for run in evidence.runs:
        if run["status"] == "lost" and run["runner"] not in evidence.killed_runners:
            yield f"run {run['id']} is lost ({run['reason']}), but its runner was never killed"


def database_damaged(evidence):
    if evidence.integrity != "ok":
        yield evidence.integrity


CHECKS = (
    started_twice,
    history_is_untrue,
    slot_not_accounted_once,
    retried_wrongly,
    alert_lost_or_false,
    forbidden_overlap,
    pool_exceeded,
    work_left_undone,
    left_unfinished,
    lost_without_cause,
    database_damaged,
)


def findings(evidence):
    """By the name of each check that failed."""
    return {check.__name__: found for check in CHECKS if (found := list(check(evidence)))}


def _instant(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)
