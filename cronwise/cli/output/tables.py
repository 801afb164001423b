"""Plain aligned columns. rich's own tables take seconds over 10,000 rows, and wrap in a pipe."""

import sys
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

from cronwise.cli.output import terminal
from cronwise.core.text import printable

_GAP = "  "
# Our own marks are one column wide. Knowing that saves importing rich to ask.
_WITHOUT_MARKS = str.maketrans("", "", "✓✗")
_NARROWEST = 8
_NARROWEST_OPTIONAL = 15


class Cell(NamedTuple):
    text: str
    style: str | Sequence[str] = ""  # One style for the cell, or one for each character.


def print_table(
    headings: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    shrink: Sequence[str],
    last_is_optional: bool = False,
) -> None:
    terminal.say("\n".join(table_lines(headings, rows, shrink, last_is_optional)))


def table_lines(
    headings: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    shrink: Sequence[str],
    last_is_optional: bool = False,
    columns: int | None = None,
) -> list[str]:
    """If the terminal is too narrow, the columns named in `shrink` are truncated.

    An optional last column gets only the room that the others leave, and is left out if that is
    too little to read.
    """
    table: list[Sequence[Cell]] = [[Cell(heading, "dim") for heading in headings]]
    table += map(_printable_row, rows)
    widths = [_width([row[index].text for row in table]) for index in range(len(headings))]
    columns = columns or terminal.width()
    if last_is_optional and columns:
        wanted = widths.pop()
        room = columns - sum(widths) - len(_GAP) * len(widths)
        if room >= min(wanted, _NARROWEST_OPTIONAL):
            widths.append(min(wanted, room))
    flexible = [headings.index(name) for name in shrink if name in headings]
    excess = sum(widths) + len(_GAP) * (len(widths) - 1) - columns if columns else 0
    for _ in range(excess):
        widest = max(flexible, key=lambda index: widths[index])
        widths[widest] -= widths[widest] > _NARROWEST
    colour = terminal.has_colour(sys.stdout)

    def line(row: Sequence[Cell]) -> str:
        # Padding the last column would make every row cost as much as the longest.
        last = min(widths[-1], _length(row[len(widths) - 1].text))
        return _GAP.join(map(_fit, row, [*widths[:-1], last], repeat(colour))).rstrip()

    return list(map(line, table))


def _printable_row(row: Sequence[Cell]) -> Sequence[Cell]:
    if "".join([cell.text for cell in row]).isprintable():
        return row
    return [Cell(printable(text), style) for text, style in row]


def _width(column: list[str]) -> int:
    return max(map(len if "".join(column).isascii() else _length, column))


def print_fields(fields: Sequence[tuple[str, str]]) -> None:
    """Labels and values. The values must be safe to print already."""
    column = max(len(label) for label, _ in fields)
    for label, value in fields:
        terminal.say(f"{terminal.paint(label.ljust(column), 'dim')}{_GAP}{value}")


def render(cell: Cell, width: int | None = None) -> str:
    text = printable(cell.text)
    return _fit(Cell(text, cell.style), width or _length(text), terminal.has_colour(sys.stdout))


def _fit(cell: Cell, width: int, colour: bool) -> str:
    text = cell.text
    if not colour and text.isascii() and len(text) <= width:
        return text.ljust(width)
    if _length(text) > width:
        from rich.cells import set_cell_size

        text = set_cell_size(text, width - 1).rstrip() + ("…" if terminal.has_unicode() else "~")
    padding = " " * (width - _length(text))
    if colour and isinstance(cell.style, str):
        text = terminal.styled(text, cell.style)
    elif colour:
        text = "".join(map(terminal.styled, text, cell.style))
    return text + padding


def _length(text: str) -> int:
    if text.isascii() or text.translate(_WITHOUT_MARKS).isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
