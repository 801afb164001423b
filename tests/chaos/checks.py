"""The promises, checked between the history and what the jobs themselves wrote."""

from collections import Counter, defaultdict

from chaos import edge_checks, hangs, slot_checks
from chaos.evidence import FAILURES, attempts_by_run, grouped, instant, most_at_once
from chaos.jobs import CAPACITIES, JOBS, QUOTAS


def started_twice(evidence):
    starts = Counter((mark.key, mark.attempt) for mark in evidence.marks if mark.kind == "start")
    for (key, attempt), times in starts.items():
        if times > 1:
            yield f"attempt {attempt} of {key} started {times} times"


def history_is_wrong(evidence):
    runs = {run["id"]: run for run in evidence.runs}
    exit_codes = {job.name: job.exit_code for job in evidence.jobs}
    flow_jobs = {job.within for job in evidence.jobs}  # They have no process to leave marks.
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
        if run["status"] not in ("succeeded", "failed") or run["job"] in flow_jobs:
            continue
        exit_code = 0 if "spared" in kinds[run["id"]] else exit_codes[run["job"]]
        ending = ("failed" if exit_code else "succeeded", exit_code)
        if not kinds[run["id"]] >= {"start", "end"} or (run["status"], run["exit_code"]) != ending:
            yield f"the job marked {sorted(kinds[run['id']])}, but the history has {run}"


def retried_wrongly(evidence):
    retries = {job.name: int(job.options["retries"]) for job in evidence.jobs}
    final = _final_failures(evidence)
    for attempts in _runs_outside_nested_flows(evidence):
        *earlier, last = attempts
        ran = [each for each in attempts if each["started_at"]]
        dead = [each for each in ran[-1:] if each["status"] in FAILURES]
        numbers = [each["attempt"] for each in attempts]
        if (
            numbers != list(range(1, min(len(attempts), retries[last["job"]] + 1) + 1))
            or any(each["status"] not in FAILURES for each in earlier)
            or [each for each in attempts if each["id"] in final] != dead
        ):
            yield f"the attempts of one run are {attempts}"


def alert_lost_or_false(evidence):
    """An interrupted alert may arrive twice, and several that were folded arrive as one."""
    expected, received = Counter(), Counter()
    dead = _final_failures(evidence)
    for attempts in _runs_outside_nested_flows(evidence):
        if attempts[-1]["status"] != "cancelled":
            expected[attempts[0]["job"]] += any(each["id"] in dead for each in attempts)
    for alert in evidence.alerts:
        received[dead.get(alert.run)] += alert.count
        if alert.run not in dead:
            yield f"run {alert.run} raised an alert, but is no final failure"
    for job, missing in (expected - received).items():
        yield f"{missing} of the {expected[job]} final failures of {job} raised no alert"


def _final_failures(evidence):
    """The job of each dead letter, by run id, including those that a backfill has dismissed."""
    successes = [run for run in evidence.runs if run["status"] == "succeeded"]
    backfilled = grouped(
        (run for run in successes if run["origin"].startswith("backfill.")),
        lambda run: (run["job"], run["scheduled_at"]),
    )

    def was_dismissed(failure):
        # The clock may have been stepped back between the two, and old events are pruned.
        # So either the event or the times can show that the success came later.
        return any(
            failure["id"] in evidence.dismissed
            or instant(success["finished_at"]) > instant(failure["finished_at"])
            for success in backfilled[failure["job"], failure["scheduled_at"]]
        )

    final = [run for run in evidence.runs if run["dead"]]
    for attempts in _runs_outside_nested_flows(evidence):
        for run in [each for each in attempts if each["started_at"]][-1:]:
            if run["status"] in FAILURES and was_dismissed(run):
                final.append(run)
    return {run["id"]: run["job"] for run in final}


def _runs_outside_nested_flows(evidence):
    """A nested flow retries its own runs, which `nested_flow_is_wrong` checks."""
    nested = {job.name for job in evidence.jobs if job.within}
    return [rows for (name, *_), rows in attempts_by_run(evidence).items() if name not in nested]


def forbidden_overlap(evidence):
    """A backfill's `--parallel` holds in place of the overlap policy."""
    by_job = grouped(evidence.marks, lambda mark: mark.job)
    parallel = {f"backfill.{row['id']}": row["parallel"] for row in evidence.backfills}
    for job in evidence.jobs:
        marks = by_job[job.name]
        asked = [parallel.get(mark.origin.partition("/")[0], 0) for mark in marks]
        own = [mark for mark, at_once in zip(marks, asked, strict=True) if not at_once]
        for some, allowed in ((own, job.at_once), (marks, max([job.at_once, *asked]))):
            if (most := most_at_once(some)) > allowed:
                yield f"{job.name} ran {most} times at once"


def pool_exceeded(evidence):
    if (most := most_at_once(evidence.marks)) > evidence.workers:
        yield f"{most} jobs ran at once on {evidence.workers} workers"


def capacity_exceeded(evidence):
    for name, capacity in CAPACITIES.items():
        if (most := most_holders(evidence, name)) > capacity:
            yield f"{most} runs held {name} at once, whose capacity is {capacity}"


def quota_exceeded(evidence):
    for name, quota in QUOTAS.items():
        if (most := most_holders(evidence, name)) > quota:
            yield f"{most} runs of {name} ran at once, whose quota is {quota}"


def most_holders(evidence, name):
    """The most runs that held this resource, or ran in this group, at the same time."""
    users = {job.name for job in evidence.jobs if job.uses(name)}
    return most_at_once(mark for mark in evidence.marks if mark.job in users)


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
    history_is_wrong,
    slot_checks.slot_not_accounted_once,
    slot_checks.slot_not_passed_on_once,
    slot_checks.backfill_went_wrong,
    edge_checks.started_against_an_edge,
    edge_checks.skipped_though_edges_were_met,
    edge_checks.given_wrong_values,
    edge_checks.nested_flow_is_wrong,
    retried_wrongly,
    alert_lost_or_false,
    forbidden_overlap,
    pool_exceeded,
    capacity_exceeded,
    quota_exceeded,
    work_left_undone,
    left_unfinished,
    hangs.hang_outlasted_its_timeout,
    lost_without_cause,
    database_damaged,
)


def findings(evidence):
    """By the name of each check that failed."""
    return {check.__name__: found for check in CHECKS if (found := list(check(evidence)))}
