"""`backfill` and `backfills`."""

import sys
from contextlib import suppress
from itertools import islice
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.output.runs import run_summary
from cronwise.cli.output.tables import Cell, print_table
from cronwise.cli.parameters import JobArguments, Json, OptionalJob, workspace
from cronwise.core.errors import NotFound
from cronwise.core.jobs.backfill import MOST_PARALLEL, Backfill, Progress
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted, printable
from cronwise.core.time.display import long_time, short_time
from cronwise.core.time.durations import SECOND
from cronwise.core.time.instants import format_instant
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight import browse, phrases
from cronwise.operations.runs import backfills as operations
from cronwise.operations.runs.backfills import BackfillRequest, backfill_to_json
from cronwise.operations.runs.manual_runs import tidy_without_daemon
from cronwise.operations.runs.wait import RunTracker, work_until_over
from cronwise.operations.workspaces import daemon_warning

_LISTED_IN_JSON, _LISTED = 100_000, 100
_BAR, _WARNINGS, _FAILURES_NAMED = 20, 5, 31
_INTERRUPTED = 130

Wait = Annotated[bool, typer.Option("--wait", "-w", help="Show progress until the end.")]


def backfill(
    jobs: JobArguments,
    start: Annotated[
        str, typer.Option("--from", metavar="TIME", help="The start, in the job's zone.")
    ],
    end: Annotated[
        str, typer.Option("--to", metavar="TIME", help="The end. A date includes that whole day.")
    ],
    downstream: Annotated[
        bool, typer.Option("--downstream", help="Also run its downstream jobs.")
    ] = False,
    parallel: Annotated[
        str, typer.Option(metavar="N", help="How many slots run at once. Default: 1.")
    ] = "1",
    only_failed: Annotated[
        bool, typer.Option("--only-failed", help="Only slots whose latest run failed.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the slots.")] = False,
    wait: Wait = False,
    as_json: Json = False,
) -> int:
    """The range includes both ends, and the oldest slot runs first. The runs have the lowest
    priority, and the job's schedule is not affected. A backfill is stored, so it continues after a
    restart, and Ctrl-C only stops the waiting. With --wait it also works without a daemon, and
    exits with 1 unless every slot succeeded.

    To include a job that has several upstream jobs, name the root of each. The slots of the first
    job are used for all of them.

    $ cronwise backfill extract --from '30d ago' --to now --downstream --wait
    $ cronwise backfill extract --from 2026-03-01 --to 2026-03-31 --only-failed
    """
    parallel_slots = read_flag("parallel", kinds.number(1, MOST_PARALLEL), parallel)
    with workspace() as space:
        (found, *others), now = space.jobs(jobs), space.clock()
        zone = operations.scheduled_job(space, found).zone
        first, last = operations.read_range(space, found, start, end)
        request = BackfillRequest(first, last, downstream, parallel_slots, only_failed, others)
        for join in islice(operations.joins_left_out(space, found, request), _WARNINGS):
            terminal.warn(f"{join.sentence} To run it, name {join.upstreams[0]} as well.")
        if dry_run:
            _list_slots(
                operations.plan_backfill(space, found, request, now), found.name, zone, as_json
            )
            return 0
        started = operations.start_backfill(space, str(found.id), request)
        if not as_json:
            terminal.say(f"Backfill {started.id} of {found.name}: {_range(started, zone)}.")
        if wait:
            started = _wait_for(space, started)
        elif started.finished_at is None:
            if not as_json:
                terminal.note("`cronwise backfills` shows its progress, and can cancel it.")
            if no_daemon := daemon_warning(space):
                terminal.warn(no_daemon)
        if as_json:
            terminal.say_json(backfill_to_json(started, found.name))
    return _exit_status([started]) if wait else 0


def _range(backfill: Backfill, zone: str) -> str:
    first, last = (long_time(each, zone) for each in (backfill.first, backfill.last))
    return f"{counted(backfill.total, 'slot')} from {first} to {last}"


def _list_slots(planned: Backfill, job: str, zone: str, as_json: bool) -> None:
    slots = list(islice(planned.remaining(), _LISTED_IN_JSON if as_json else _LISTED))
    if as_json:
        listed = {"state": "planned", "slots": [format_instant(slot) for slot in slots]}
        terminal.say_json(backfill_to_json(planned, job) | listed)
        return
    for slot in slots:
        terminal.say(long_time(slot, zone))
    if planned.total > len(slots):
        terminal.say(f"and {planned.total - len(slots):,} more")
    terminal.say(f"Dry run, nothing was stored: {_range(planned, zone)}.")


def _wait_for(space: Workspace, backfill: Backfill) -> Backfill:
    tracker = RunTracker.of_backfill(space, backfill.id)
    shown, is_terminal = "", sys.stderr.isatty()
    try:
        for _ in work_until_over(space, tracker, lambda: False):
            tracker.runs = {run.id: run for run in tracker.unfinished}
            with suppress(NotFound):  # Its job may have been removed meanwhile.
                backfill = operations.find_backfill(space, str(backfill.id))
            line = f"{_bar(backfill)} {_counts(backfill)}{_wait_reason(tracker, space.clock())}"
            if is_terminal and shown != (shown := line):
                print(
                    f"\r{shown[: (terminal.width() or 80) - 1]}\x1b[K",
                    end="",
                    file=sys.stderr,
                    flush=True,
                )
    except KeyboardInterrupt:
        terminal.note(f" It continues. To cancel it: cronwise backfills --cancel {backfill.id}")
        raise typer.Exit(_INTERRUPTED) from None
    print("\r\x1b[K" * is_terminal, end="", file=sys.stderr)
    terminal.note(f"Backfill {backfill.id} is {backfill.state}: {_counts(backfill)}.")
    _name_failures(space, backfill)
    tidy_without_daemon(space)
    return backfill


def _name_failures(space: Workspace, backfill: Backfill) -> None:
    failed, zone = operations.failures_of(space, backfill)
    for run in failed[:_FAILURES_NAMED]:
        terminal.note(printable(f"{long_time(run.slot, zone)}: {run_summary(run)}"))
    if more := len(failed[_FAILURES_NAMED:]):
        terminal.note(f"`cronwise dead` has {counted(more, 'more failure')}.")
    if failed:
        terminal.note("The same backfill with --only-failed runs those slots again.")


def _wait_reason(tracker: RunTracker, now: int) -> str:
    runs = tracker.unfinished
    if runs and all(run.started_at is None and now - run.created_at > SECOND for run in runs):
        return f"; {runs[0].job} {phrases.remarks(runs[0], with_trigger=False)}"
    return ""


def _bar(backfill: Backfill) -> str:
    full, empty = "█░" if terminal.has_unicode() else "#."
    return (full * (_BAR * backfill.ended // max(1, backfill.total))).ljust(_BAR, empty)


def _counts(backfill: Backfill) -> str:
    others = {"failed": backfill.failed, "skipped": backfill.skipped}
    parts = [f"{count:,} {word}" for word, count in others.items() if count]
    return ", ".join([f"{backfill.succeeded:,} of {backfill.total:,} succeeded", *parts])


def _exit_status(ended: list[Backfill]) -> int:
    return int(any(each.succeeded < each.total for each in ended))


def backfills(
    job: OptionalJob = None,
    cancel: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Cancel this backfill. Repeatable.")
    ] = None,
    wait: Wait = False,
    as_json: Json = False,
) -> int:
    """The newest backfill is listed first. Cancelling one starts no more of its runs, and lets
    those that have started finish.

    $ cronwise backfills extract --wait
    $ cronwise backfills --cancel 3
    """
    with workspace() as space:
        owner = None if job is None else space.job(job)
        found, job_id = browse.backfills(space, owner), owner.id if owner else None
        if cancel:
            found = [operations.cancel_backfill(space, each, job_id) for each in cancel]
        unfinished_backfills = [
            each for each in reversed(found) if wait and each.finished_at is None
        ]
        ended = {each.id: _wait_for(space, each) for each in unfinished_backfills}
        found = [ended.get(each.id, each) for each in found]
        names = {each.job_id: space.job(str(each.job_id)).name for each in found}
        zone, now = space.system_zone(), space.clock()
    if as_json:
        terminal.say_json([backfill_to_json(each, names[each.job_id]) for each in found])
    elif found:
        rows = [_row(each, names[each.job_id], zone, now) for each in found]
        since = f"FROM ({zone.rpartition('/')[2]})"
        print_table(["ID", "JOB", "STATE", since, "TO", "SLOTS"], rows, shrink=["JOB", "SLOTS"])
    else:
        terminal.note("No backfills." if job is None else f"The job {job} has no backfills.")
    return _exit_status(list(ended.values()))


def _row(backfill: Backfill, job: str, zone: str, now: int) -> list[Cell]:
    style = "cyan" if backfill.state == Progress.RUNNING else "yellow"
    style = "green" if backfill.succeeded == backfill.total else "red" if backfill.failed else style
    ends = (short_time(at, zone, now, False) for at in (backfill.first, backfill.last))
    state, counts = Cell(backfill.state, style), Cell(_counts(backfill))
    return [Cell(str(backfill.id), "dim"), Cell(job, "bold"), state, *map(Cell, ends), counts]
