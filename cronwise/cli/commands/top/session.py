"""The loop of `top` on a terminal, and the meaning of each key."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cronwise.cli.commands.top import actions
from cronwise.cli.commands.top.screen import full_screen
from cronwise.cli.commands.top.views import Help, Log, Rows, View
from cronwise.cli.output.tables import Cell, render
from cronwise.core.errors import CronwiseError
from cronwise.engine.workspace import Workspace

_REFRESH = 1.0
_MESSAGE_SECONDS = 5
_ACTIONS = {"r": actions.run_now, "p": actions.pause_or_resume, "x": actions.kill}
_LINES = {"up": -1, "k": -1, "down": 1, "j": 1}
_LINES |= {"home": -sys.maxsize, "g": -sys.maxsize, "end": sys.maxsize, "G": sys.maxsize}
_PAGES = {"page up": -1, "b": -1, "page down": 1, " ": 1}


def watch(space: Workspace) -> None:
    session = _Session(space)
    with full_screen() as screen:
        while session.views:
            screen.draw(session.lines(*screen.size()))
            for key in screen.keys(max(0, session.read_due - time.monotonic())):
                if session.views:
                    session.press(key)


class _Session:
    def __init__(self, space: Workspace) -> None:
        self._space, self._rows = space, Rows()
        self.views: list[View] = [self._rows]  # The last is shown. With none left, `top` ends.
        self.read_due = 0.0
        self._room = 0
        self._asked: actions.Action | None = None
        self._message, self._message_ends = Cell(""), 0.0

    def lines(self, width: int, height: int) -> list[str]:
        view, room = self.views[-1], max(1, height - 1)
        if time.monotonic() >= self.read_due or room != self._room:
            with self._showing_errors():
                view.read(self._space, room)
            self.read_due, self._room = time.monotonic() + _REFRESH, room
        lines = view.lines(width, room)
        lines += [""] * (room - len(lines))
        if self._asked:
            footer = Cell(f"{self._asked.question} y/n", "yellow")
        elif time.monotonic() < self._message_ends:
            footer = self._message
        else:
            return [*lines, render(Cell(view.hint, "dim"))]
        return [*lines[: height - 1], render(footer)]

    def press(self, key: str) -> None:
        view, asked = self.views[-1], self._asked
        self._asked, self._message_ends = None, 0.0
        if key == "ctrl-d":
            self.views.clear()
        elif asked:
            if key in ("y", "Y"):
                self._do(asked)
        elif key in _LINES or key in _PAGES:
            view.move(_LINES.get(key) or _PAGES[key] * max(1, self._room - 3))
        elif key in _ACTIONS:
            self._begin(key, view)
        else:
            self._change_view(key, view)

    def _change_view(self, key: str, view: View) -> None:
        is_on_top = view is not self._rows
        if key in ("q", "Q", "escape") or (is_on_top and key == "left"):
            self.views.pop()
        elif key in ("?", "h"):
            self.views = self.views[:-1] if isinstance(view, Help) else [*self.views, Help()]
        elif key in ("enter", "l", "right") and view.target and not is_on_top:
            self.views.append(Log(view.target))
        elif key == "a" and not is_on_top:
            self._rows.shows_all = not self._rows.shows_all
        else:
            return
        self.read_due = 0

    def _begin(self, key: str, view: View) -> None:
        with self._showing_errors():
            if view.target is None:
                raise CronwiseError("no run or job is selected.")
            action = _ACTIONS[key](self._space, view.target)
            if action.question:
                self._asked = action
            else:
                self._do(action)

    def _do(self, action: actions.Action) -> None:
        with self._showing_errors():
            message, new_run = action.do()
            self._say(Cell(message))
            if new_run:
                self._rows.target = new_run
                self.views[1:] = [Log(new_run) for _ in self.views[1:]]
        self.read_due = 0

    @contextmanager
    def _showing_errors(self) -> Iterator[None]:
        try:
            yield
        except CronwiseError as error:
            self._say(Cell(str(error), "red"))

    def _say(self, message: Cell) -> None:
        self._message = message._replace(text=message.text[:1].upper() + message.text[1:])
        self._message_ends = time.monotonic() + _MESSAGE_SECONDS
