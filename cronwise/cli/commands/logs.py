"""`logs`."""

import sys
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

import typer

from cronwise.cli.output import terminal
from cronwise.cli.output.log_lines import labelled, last_of, lines_to_json, print_json_array
from cronwise.cli.output.pager import paged
from cronwise.cli.output.runs import run_summary
from cronwise.cli.parameters import Json, OptionalJob, RunOption, workspace
from cronwise.cli.periods import Since, Until, given_period
from cronwise.core.errors import BadInput
from cronwise.core.jobs.job import Job
from cronwise.core.model.run import UNFINISHED, Run
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted
from cronwise.core.time.display import short_time
from cronwise.engine.workspace import Workspace
from cronwise.host.pause import pause
from cronwise.operations.insight.reports import run_to_json
from cronwise.operations.runs import finding, output
from cronwise.operations.runs.line_search import LineSearch
from cronwise.operations.runs.log_lines import LineReader, Lines, Wanted, read_lines
from cronwise.operations.runs.missing_output import missing_output

_NO_TIMES = "A line with - for its time is from a release that stored no times."


class _View(NamedTuple):
    wanted: Wanted
    is_search: bool  # Lines may come from many runs, so each names its own.
    zone: str | None  # That of the times, if they are shown.
    tail: int | None
    pager: bool

    def show(self, lines: Lines) -> bytes:
        return labelled(lines, self.zone, self.is_search)


def logs(
    job: OptionalJob = None,
    run: RunOption = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="The run of this slot or day.")
    ] = None,
    since: Since = None,
    until: Until = None,
    grep: Annotated[
        str | None,
        typer.Option("--grep", "-g", metavar="REGEX", help="Only lines that match, as in Python."),
    ] = None,
    ignore_case: Annotated[
        bool, typer.Option("--ignore-case", "-i", help="Let --grep ignore letter case.")
    ] = False,
    timestamps: Annotated[
        bool, typer.Option("--timestamps", "-t", help="Show when each line was printed.")
    ] = False,
    follow: Annotated[
        bool,
        typer.Option(
            "--follow", "-f", help="Keep printing, also later runs unless --run or --at is given."
        ),
    ] = False,
    tail: Annotated[
        str | None, typer.Option("--tail", "-n", metavar="N", help="Only the last N lines.")
    ] = None,
    no_pager: Annotated[
        bool, typer.Option("--no-pager", help="Do not send long output to $PAGER or less.")
    ] = False,
    as_json: Json = False,
) -> int:
    """It shows the latest run that started, unless you give --run or --at. With --since, --until or
    --grep it goes through all runs of the job, or of every job, oldest first. Each line then names
    its job and run, and the command exits with 1 if it finds none. In a pipe, one run's output is
    copied byte for byte, unless you give -t. On a terminal, colours are removed and other escape
    codes are shown as text.

    $ cronwise logs backup --tail 20
    $ cronwise logs backup --at yesterday -t
    $ cronwise logs --since 24h --grep 'error|denied' -i
    $ cronwise logs probe -f
    """
    has_period = since is not None or until is not None
    is_search, is_one = has_period or grep is not None, run is not None or at is not None
    count = None if tail is None else read_flag("tail", kinds.number(0, 10**9), tail)
    search = None if grep is None else LineSearch(grep, ignore_case)
    if follow and as_json:
        raise BadInput("--json prints one finished document, so it cannot --follow.")
    if follow and until is not None:
        raise BadInput("--follow has no end, so it cannot be given with --until.")
    if at is not None and (run is not None or has_period):
        raise BadInput("--at chooses the run, so it cannot go with --run, --since or --until.")
    if job is None and run is None and (follow or at is not None or not is_search):
        fix = "`cronwise logs --since 1h` shows the recent output of all jobs."
        raise BadInput("name a job, or a run with --run.", fix)
    with workspace() as space:
        found, reading = (None, None) if job is None else finding.job_for_logs(space, job)
        if reading and run is None:
            terminal.note(str(reading))
        wanted = Wanted(given_period(space, since, until), search, timestamps or as_json)
        zone = space.system_zone() if timestamps else None
        view = _View(wanted, is_search, zone, count, pager=not no_pager)
        if found and at is not None:
            chosen = _runs_at(space, found, at, all_of_them=is_search and not follow)
        elif is_search and not is_one and not follow:
            runs = finding.runs_with_output(space, found, wanted.period)
            return _search(space, runs, view, as_json)
        else:
            chosen = [each] if (each := output.choose_run(space, found, run)) else []
            if found and run is None and chosen:
                _note_newer_slot(space, found, chosen[0])
        first = next(iter(chosen), None)
        if follow:
            _follow(space, found, first, view, onwards=not is_one)
        elif is_search:
            return _search(space, chosen, view, as_json)
        elif as_json:
            terminal.say_json(first and _log_to_json(space, first, view))
        elif first is None:
            terminal.note("It has not run yet.")
        else:
            _print_log(space, first, view)
    return 0


def _note_newer_slot(space: Workspace, job: Job, run: Run) -> None:
    if (newest := finding.newest_started(space, job)) and newest.slot > run.slot:
        due = short_time(run.slot, space.zone_of(job), space.clock())
        terminal.note(f"Took run {run.id}, for {due}. The newest slot's is `--run {newest.id}`.")


def _runs_at(space: Workspace, job: Job, at: str, all_of_them: bool) -> list[Run]:
    runs = finding.runs_at(space, job, at)
    if all_of_them:
        return sorted(runs, key=lambda run: run.started_at or 0)
    due = short_time(runs[0].slot, space.zone_of(job), space.clock())
    if len(runs) > 1:
        others = f"--since and --until show the {counted(len(runs) - 1, 'other run')} too."
        terminal.note(f"Took run {runs[0].id}, due {due}. {others}")
    elif sys.stdout.isatty():
        terminal.note(f"-- run {runs[0].id}, due {due}")
    return runs[:1]


def _log_to_json(space: Workspace, run: Run, view: _View) -> dict[str, object]:
    text, missing = b"".join(output.read_output(space, run, view.tail)), missing_output(space, run)
    document = run_to_json(run) | {
        "output": text.decode(errors="replace"),
        "output_missing": missing and missing.cause,
    }
    if view.zone:
        lines = last_of(read_lines(space, run, view.wanted), view.tail)
        document["lines"] = list(lines_to_json(lines))
    return document


def _print_log(space: Workspace, run: Run, view: _View) -> None:
    missing = missing_output(space, run)
    if missing and missing.is_all:
        terminal.note(missing.sentence)
        return
    if view.zone:
        _print_lines(read_lines(space, run, view.wanted), view)
    else:
        _print(output.read_output(space, run, view.tail), view.pager)
    if missing:
        terminal.note(missing.sentence)
    elif sys.stdout.isatty() and not run.output_size and run.status not in UNFINISHED:
        terminal.note(f"No output: {run_summary(run)}")
    if run.is_subflow:
        terminal.note(f"It is a flow, whose jobs have the logs. See `cronwise graph {run.job}`.")


def _search(space: Workspace, runs: Iterable[Run], view: _View, as_json: bool) -> int:
    searched, gone, has_match = 0, 0, False

    def matches() -> Iterator[Lines]:
        nonlocal searched, gone, has_match
        for run in runs:
            if run.output_size and not run.log_size:
                gone += 1
                continue
            searched += 1
            for lines in read_lines(space, run, view.wanted):
                has_match = True
                yield lines

    if as_json:
        print_json_array(lines_to_json(last_of(matches(), view.tail)))
    else:
        _print_lines(matches(), view)
    if not has_match and not as_json:
        logs = counted(searched, "log")
        terminal.note(f"No line matches, in {logs}." if searched else "No output was found.")
    if gone:
        terminal.note(f"The output of {counted(gone, 'run')} is no longer kept.")
    return int(not has_match)


def _print_lines(found: Iterable[Lines], view: _View) -> None:
    lacks_times = False

    def shown() -> Iterator[bytes]:
        nonlocal lacks_times
        for lines in last_of(found, view.tail):
            lacks_times |= lines.at is None
            yield view.show(lines)

    _print(shown(), view.pager)
    if view.zone and lacks_times:
        terminal.note(_NO_TIMES)


def _print(chunks: Iterable[bytes], pager: bool) -> None:
    with paged(pager) as stream:
        copier = terminal.OutputCopier(stream)
        for chunk in chunks:
            copier.write(chunk)
        copier.end_line()


def _follow(
    space: Workspace, job: Job | None, first: Run | None, view: _View, onwards: bool
) -> None:
    def open_lines(run: Run) -> output.Read:
        reader = LineReader(space, run, view.wanted)
        return lambda run: map(view.show, reader.read(run, run.status not in UNFINISHED))

    copier = terminal.OutputCopier(sys.stdout)
    if view.is_search and onwards and view.tail is None:
        for run in finding.runs_with_output(space, job, view.wanted.period):
            for lines in read_lines(space, run, view.wanted) if first and run.id < first.id else ():
                copier.write(view.show(lines))
    if missing := first and missing_output(space, first):
        terminal.note(missing.sentence)
    job_id = first.job_id if first else job.id if job else 0
    opener = open_lines if view.is_search or view.zone else None
    for item in output.follow_output(space, job_id, first, view.tail, onwards, opener):
        if item is None:
            pause(output.POLL)
        elif isinstance(item, bytes):
            copier.write(item)
        elif sys.stdout.isatty() and not view.is_search:
            copier.end_line()
            due = short_time(item.slot, space.system_zone(), space.clock())
            terminal.note(f"-- run {item.id}, due {due}")
