"""`logs`."""

import sys
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.output.runs import run_summary
from cronwise.cli.parameters import Json, OptionalJob, RunOption, workspace
from cronwise.core.errors import BadInput
from cronwise.core.model.run import UNFINISHED, Run
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.time.display import short_time
from cronwise.engine.workspace import Workspace
from cronwise.host.pause import pause
from cronwise.operations.insight.reports import run_to_json
from cronwise.operations.runs import output
from cronwise.operations.runs.missing_output import missing_output


def logs(
    job: OptionalJob = None,
    run: RunOption = None,
    follow: Annotated[
        bool,
        typer.Option(
            "--follow", "-f", help="Keep printing, also later runs unless --run is given."
        ),
    ] = False,
    tail: Annotated[
        str | None, typer.Option("--tail", "-n", metavar="N", help="Only the last N lines.")
    ] = None,
    as_json: Json = False,
) -> None:
    """It shows the latest run that started, unless you give --run. In a pipe, the output is copied
    byte for byte. On a terminal, colours are removed and other escape codes are shown as text.

    $ cronwise logs backup --tail 20
    $ cronwise logs probe -f
    """
    lines = None if tail is None else read_flag("tail", kinds.number(0, 10**9), tail)
    if follow and as_json:
        raise BadInput("--json prints one finished document, so it cannot --follow.")
    copier = terminal.OutputCopier(sys.stdout)
    with workspace() as space:
        found = None if job is None else space.job(job)
        chosen = output.choose_run(space, found, run)
        if as_json:
            text = b"".join(output.read_output(space, chosen, lines) if chosen else [])
            document = chosen and run_to_json(chosen) | {"output": text.decode(errors="replace")}
            missing = chosen and missing_output(space, chosen)
            terminal.say_json(document and document | {"output_missing": missing and missing.cause})
        elif follow:
            if missing := chosen and missing_output(space, chosen):
                terminal.note(missing.sentence)
            job_id = chosen.job_id if chosen else found.id if found else 0
            for item in output.follow_output(space, job_id, chosen, lines, onwards=run is None):
                if item is None:
                    pause(output.POLL)
                elif isinstance(item, bytes):
                    copier.write(item)
                elif sys.stdout.isatty():
                    copier.end_line()
                    due = short_time(item.slot, space.system_zone(), space.clock())
                    terminal.note(f"-- run {item.id}, due {due}")
        elif chosen is None:
            terminal.note("It has not run yet.")
        else:
            _print_log(space, chosen, lines, copier)


def _print_log(
    space: Workspace, run: Run, lines: int | None, copier: terminal.OutputCopier
) -> None:
    missing = missing_output(space, run)
    if missing and missing.is_all:
        terminal.note(missing.sentence)
        return
    for chunk in output.read_output(space, run, lines):
        copier.write(chunk)
    copier.end_line()
    if missing:
        terminal.note(missing.sentence)
    elif sys.stdout.isatty() and not run.output_size and run.status not in UNFINISHED:
        terminal.note(f"No output: {run_summary(run)}")
    if run.is_subflow:
        terminal.note(f"It is a flow, whose jobs have the logs. See `cronwise graph {run.job}`.")
