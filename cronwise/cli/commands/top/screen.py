"""The whole terminal: drawing lines on it, reading keys from it, and restoring it."""

import os
import re
import select
import signal
import termios
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from cronwise.core.text import without_colours

_INPUT, _OUTPUT = 0, 1
# The alternate screen, with no cursor or wrapping, and with marks around pasted text.
_ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h"
_LEAVE = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"
_PASTE_BEGINS, _PASTE_ENDS = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[@-~]|\x1bO.|\x1b[^\x1b]|.", re.DOTALL)
_UNFINISHED_KEY = re.compile(rb"\x1b(\[[0-?]*|O)?\Z")
_REST_OF_A_KEY = 0.1  # Seconds. Only a pause tells Esc from the start of an arrow key.
_CURSOR_KEYS = {"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end"}
_KEY_NAMES = {
    "\x1b": "escape",
    "\n": "enter",
    "\r": "enter",
    "\x04": "ctrl-d",
    "\x0c": "ctrl-l",
    "\x1b[5~": "page up",
    "\x1b[6~": "page down",
    "\x1b[1~": "home",
    "\x1b[7~": "home",
    "\x1b[4~": "end",
    "\x1b[8~": "end",
    **{f"\x1b{mode}{letter}": name for mode in "[O" for letter, name in _CURSOR_KEYS.items()},
}


class Screen:
    def __init__(self, signals: int) -> None:
        self._signals = signals  # Readable after a signal, such as the one for a new size.
        self._shown: list[str] = []
        self._is_pasting = False

    def size(self) -> tuple[int, int]:
        """The width and the height. A serial line reports none."""
        columns, lines = os.get_terminal_size(_OUTPUT)
        return columns or 80, lines or 24

    def draw(self, lines: list[str]) -> None:
        """Write only the lines that changed, so that nothing flickers."""
        width, height = self.size()
        lines = [_cropped(line, width) for line in (lines + [""] * height)[:height]]
        changes = (
            f"\x1b[{index + 1};1H\x1b[2K{line}"
            for index, line in enumerate(lines)
            if self._shown[index : index + 1] != [line]
        )
        print("".join(changes), end="", flush=True)
        self._shown = lines

    def keys(self, timeout: float) -> list[str]:
        """Wait for keys or a signal. Pasted text is dropped, since its letters are not commands."""
        ready = select.select([_INPUT, self._signals], [], [], timeout)[0]
        if self._signals in ready:
            os.read(self._signals, 4096)
            self._shown = []
        if _INPUT not in ready:
            return []
        typed = more = os.read(_INPUT, 4096)
        while more and _UNFINISHED_KEY.search(typed[-16:]):
            is_coming = select.select([_INPUT], [], [], _REST_OF_A_KEY)[0]
            typed += (more := os.read(_INPUT, 4096) if is_coming else b"")
        if not typed:
            return ["ctrl-d"]
        keys = []
        for key in _KEY.findall(typed.decode("latin-1")):
            if key in (_PASTE_BEGINS, _PASTE_ENDS):
                self._is_pasting = key == _PASTE_BEGINS
            elif not self._is_pasting:
                keys.append(_KEY_NAMES.get(key, key))
        if "ctrl-l" in keys:
            self._shown = []
        return keys


@contextmanager
def full_screen() -> Iterator[Screen]:
    """The terminal is restored after an error too, and after any signal that asks us to end."""
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.default_int_handler)
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # Ctrl-Z would leave the shell on this screen.
    signal.signal(signal.SIGWINCH, lambda *_: None)
    with ExitStack() as undo:
        reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        undo.callback(os.close, reader)
        undo.callback(os.close, writer)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer, warn_on_full_buffer=False))
        undo.enter_context(suppress(termios.error))  # The terminal may have been closed.
        undo.callback(termios.tcsetattr, _INPUT, termios.TCSAFLUSH, termios.tcgetattr(_INPUT))
        undo.callback(print, _LEAVE, end="", flush=True)
        tty.setcbreak(_INPUT)
        print(_ENTER, end="")
        yield Screen(reader)


def split_to_width(text: str, width: int) -> Iterator[str]:
    """Cut printable text into pieces that each fit a line. There is always at least one."""
    if text.isascii():
        yield from (text[start : start + width] for start in range(0, len(text) or 1, width))
        return
    from rich.cells import get_character_cell_size

    start = used = 0
    for index, size in enumerate(map(get_character_cell_size, text)):
        if used and used + size > width:
            yield text[start:index]
            start, used = index, 0
        used += size
    yield text[start:]


def highlighted(line: str) -> str:
    return f"\x1b[7m{without_colours(line)}\x1b[0m"


def _cropped(line: str, width: int) -> str:
    """Drop the text past the edge, and keep the colours."""
    kept, parts = len(next(split_to_width(without_colours(line), width))), []
    for index, part in enumerate(re.split(r"(\x1b\[[0-9;]*m)", line)):
        parts.append(part if index % 2 else part[:kept])
        kept -= 0 if index % 2 else len(parts[-1])
    return "".join(parts)
