"""The three things that `top` can show: its rows, a log, and the help."""

import sys
from typing import Protocol

from cronwise.cli.commands.top.overview import (
    MOST_OF_A_KIND,
    Overview,
    Target,
    read_overview,
    table,
)
from cronwise.cli.commands.top.screen import highlighted, split_to_width
from cronwise.cli.output import terminal
from cronwise.cli.output.runs import run_summary
from cronwise.cli.output.tables import Cell, render
from cronwise.core.model.run import Run, Status
from cronwise.core.text import printable, without_colours
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.summaries import log_tail
from cronwise.operations.runs.missing_output import missing_output
from cronwise.operations.runs.output import choose_run

_LOG_LINES, _LOG_BYTES = 2000, 256 * 1024
_HELP = f"""\
Up, Down, k, j   Select a row, or scroll
PgUp, PgDn       Move by a page, as do b and Space
Home, End, g, G  Go to the start or the end
Enter, l         Read the run's log, or the job's latest
r                Run the job now
p                Pause the job, or resume it
x                Kill the run
a                Show all rows, up to {MOST_OF_A_KIND} of each kind, or only those that fit
?                Show this help
q, Esc           Go back, or quit"""


class View(Protocol):
    hint: str

    @property
    def target(self) -> Target | None: ...

    def read(self, space: Workspace, height: int) -> None: ...

    def move(self, lines: int) -> None: ...

    def lines(self, width: int, height: int) -> list[str]: ...


class Rows:
    hint = "? help  q quit  Enter log  r run  p pause/resume  x kill  a all"

    def __init__(self) -> None:
        self.target: Target | None = None
        self.shows_all = False
        self._overview = Overview([], [])
        self._index = self._first = 0  # The selected row, and the first one on the screen.

    def read(self, space: Workspace, height: int) -> None:
        """The selection never moves to another job by itself, since a key may be on its way."""
        is_first = not self._overview.rows and self._index == 0
        self._overview = read_overview(
            space, None if self.shows_all else height, with_paused=True, selected=self.target
        )
        targets = [row.target for row in self._overview.rows]
        if self.target is None:
            self.target = targets[0] if is_first and targets else None
        elif self.target not in targets:
            self.target = next((one for one in targets if one.job_id == self.target.job_id), None)
        if self.target:
            self._index = targets.index(self.target)

    def move(self, lines: int) -> None:
        if rows := self._overview.rows:
            self._index = max(0, min(self._index + lines, len(rows) - 1))
            self.target = rows[self._index].target

    def lines(self, width: int, height: int) -> list[str]:
        heading, rows = self._overview
        titles, *lines = (f"  {line}" for line in table(rows, max(1, width - 2)))
        for index, row in enumerate(rows):
            if row.target == self.target:
                line = f">{lines[index][1:]}"
                lines[index] = highlighted(line) if terminal.has_colour(sys.stdout) else line
        above = [*heading, "", titles][: height - 1]
        room = height - len(above)
        self._first = min(max(self._first, self._index - room + 1), self._index)
        self._first = max(0, min(self._first, len(lines) - room))
        nothing = ["  Nothing has run or is coming. See `cronwise add --help`."]
        return above + (lines[self._first : self._first + room] or nothing)


class Log:
    """The end of a run's log. It follows new output, unless the user has scrolled up."""

    hint = "? help  q back  Up/Down scroll  End follow  r run  p pause/resume  x kill"

    def __init__(self, target: Target) -> None:
        self.target = target
        self._title = self._text = ""
        self._below = 0  # How many lines are hidden below the screen.
        self._wrapped: tuple[int, list[str]] = (0, [])  # A width, and the text cut to it.

    def read(self, space: Workspace, height: int) -> None:
        job, run_id = space.job(str(self.target.job_id)), self.target.run_id
        run = choose_run(space, job, None if run_id is None else str(run_id))
        if run is None:
            self._title = f"{job.name} has not run yet."
            return
        self.target, self._title = Target(job.id, run.id), run_summary(run)
        if not self._below and (text := _log_text(space, run)) != self._text:
            self._text, self._wrapped = text, (0, [])

    def move(self, lines: int) -> None:
        self._below = max(0, self._below - lines)

    def lines(self, width: int, height: int) -> list[str]:
        if self._wrapped[0] != width:
            safe = map(printable, without_colours(self._text).expandtabs().split("\n"))
            self._wrapped = width, [part for line in safe for part in split_to_width(line, width)]
        above, lines = [render(Cell(self._title, "bold"))][: height - 1], self._wrapped[1]
        room = height - len(above)
        self._below = min(self._below, max(0, len(lines) - room))
        return above + lines[: len(lines) - self._below][-room:]


def _log_text(space: Workspace, run: Run) -> str:
    text, is_whole = log_tail(space, run, _LOG_LINES, _LOG_BYTES)
    if not text:
        missing = missing_output(space, run)
        so_far = " yet" if run.status in (Status.QUEUED, Status.RUNNING) else ""
        return f"({missing.sentence if missing else f'No output{so_far}.'})"
    # A running run's size is not recorded yet, so only the text shows that it was cut.
    if is_whole and (run.finished_at or len(text.encode()) < _LOG_BYTES // 2):
        return text
    return f"(This is the log's end. `cronwise logs --run {run.id}` shows all of it.)\n{text}"


class Help:
    hint = "q back"
    target = None

    def __init__(self) -> None:
        self._first = 0

    def read(self, space: Workspace, height: int) -> None:
        pass

    def move(self, lines: int) -> None:
        self._first = max(0, self._first + lines)

    def lines(self, width: int, height: int) -> list[str]:
        lines = [part for line in _HELP.split("\n") for part in split_to_width(line, width)]
        self._first = min(self._first, max(0, len(lines) - height))
        return lines[self._first : self._first + height]
