"""`top`."""

import os
import select
import shutil
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from cronwise.cli.output import styles, terminal
from cronwise.cli.output.health import daemon_state
from cronwise.cli.output.tables import Cell, render, table_lines
from cronwise.cli.parameters import Json, workspace
from cronwise.core.model.run import UNFINISHED, Run
from cronwise.core.model.waits import Wait
from cronwise.core.text import counted, printable
from cronwise.core.time.display import relative
from cronwise.core.time.durations import rough_duration
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight import activity, phrases, reports
from cronwise.operations.insight.health import scheduler_health

_REFRESH = 1.0
_ROWS_IN_A_PIPE = 50
_STDIN = 0


def top(as_json: Json = False) -> None:
    """It redraws each second, until you press q. In a pipe, or with --json, it prints once.

    $ cronwise top
    """
    with workspace() as space:
        if as_json:
            found = activity.current_activity(space, _ROWS_IN_A_PIPE)
            runs = [reports.run_to_json(run) for run in found.unfinished]
            listed = {
                key.value: [run for run in runs if run["status"] == key] for key in UNFINISHED
            }
            coming = [reports.report_job(space, job).to_json() for job in found.coming]
            terminal.say_json({**listed, "coming": coming, **scheduler_health(space).to_json()})
        elif not (sys.stdout.isatty() and os.isatty(_STDIN)):
            terminal.say("\n".join(_screen(space, 3 * _ROWS_IN_A_PIPE)))
        else:
            _watch(space)


def _watch(space: Workspace) -> None:
    with _full_screen():
        while True:
            lines = _screen(space, shutil.get_terminal_size().lines)
            print("\x1b[H", "\x1b[K\n".join(lines), "\x1b[J", sep="", end="", flush=True)
            if select.select([_STDIN], [], [], _REFRESH)[0]:
                keys = os.read(_STDIN, 100).lower()
                if b"q" in keys or keys in (b"", b"\x04", b"\x1b"):
                    return


@contextmanager
def _full_screen() -> Iterator[None]:
    """Use the alternate screen with no cursor or wrapping, and always restore the terminal."""
    settings = termios.tcgetattr(_STDIN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # Ctrl-Z would leave the shell on this screen.
    try:
        tty.setcbreak(_STDIN)
        print("\x1b[?1049h\x1b[?25l\x1b[?7l", end="")
        yield
    finally:
        print("\x1b[?7h\x1b[?25h\x1b[?1049l", end="", flush=True)
        termios.tcsetattr(_STDIN, termios.TCSAFLUSH, settings)


def _screen(space: Workspace, height: int) -> list[str]:
    health = scheduler_health(space)
    notices = [Cell(printable(str(s.problem)), "red") for s in health.symptoms if health.daemon]
    notices += [Cell(printable(health.full_pool), "yellow")] if health.full_pool else []
    free_rows = max(3, height - 3 - len(notices))
    found, overview, now = (
        activity.current_activity(space, free_rows),
        reports.overview(space),
        space.clock(),
    )
    unfinished = found.unfinished[
        : free_rows - min(free_rows // 2, len(found.coming) + len(found.latest))
    ]
    free_rows -= len(unfinished)
    coming = found.coming[: free_rows - min(free_rows // 2, len(found.latest))]
    rows = [_unfinished_row(run, now) for run in unfinished]
    for job in coming:
        schedule = "" if job.problem() else phrases.schedule_in_brief(job, space.system_zone(), now)
        when = Cell(relative(job.due_at or now, now))
        rows.append([Cell(""), Cell(job.name, "bold"), Cell("coming", "dim"), when, Cell(schedule)])
    for run in found.latest[: free_rows - len(coming)]:
        rows.append(_row(run, relative(run.finished_at or now, now), phrases.remarks(run)))

    daemon = health.daemon
    state = f"daemon {render(daemon_state(health))}" if daemon else render(Cell("no daemon", "red"))
    pool = f" on {counted(daemon['workers'], 'worker')}" if daemon and daemon["pid"] else ""
    heading = (
        f"{state}, {overview['running']:,} running{pool}, {overview['queued']:,} queued, "
        f"{found.dead_letters:,} dead"
    )
    return [
        heading,
        *map(render, notices),
        "",
        *table_lines(["RUN", "JOB", "STATUS", "TIME", "NOTE"], rows, ["JOB", "NOTE"]),
    ]


def _unfinished_row(run: Run, now: int) -> list[Cell]:
    length = rough_duration(max(0, now - (run.started_at or run.created_at)) // 1000 * 1000 or 1000)
    note = phrases.remarks(run)
    if run.wait == Wait.RETRY:
        return _row(run, relative(run.due_at or now, now), note)
    return _row(run, f"for {length}", note)


def _row(run: Run, time: str, note: str) -> list[Cell]:
    name = Cell(run.job, "bold")
    return [Cell(str(run.id), "dim"), name, styles.status_cell(run), Cell(time), Cell(note)]
