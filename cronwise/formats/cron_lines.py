"""The syntax of single crontab lines, as cronie reads them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.text import quoted

# Pasted text often has no-break and other unusual spaces. The last is Latin-1's no-break space.
_ODD_SPACES = "\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff\udca0"
BLANKS = " \t\f\v" + _ODD_SPACES
BLANK = f"[{BLANKS}]"
ODD_SPACE = re.compile(f"[{_ODD_SPACES}]")
HOLDS_ODD_SPACE = "the command holds a no-break space, which the shell does not take for a space."
OUR_COMMENT = "# cronwise:"
WHENEVER_MARK = re.compile(r"(Begin|End) Whenever generated tasks")

_CODE_FENCE = re.compile(r"```\w*\s*")
_SEPARATOR = re.compile(f"{BLANK}+")
_ASSIGNMENT = re.compile(
    rf"""(?:"([^"=]+)"|'([^'=]+)'|([^{BLANKS}="'][^{BLANKS}=]*)){BLANK}*={BLANK}*(.*)""", re.DOTALL
)
_NO_DESCRIPTION = re.compile(
    r"""[-*\d]\S*(\s+[*\d]\S*){2}(\s+\S+){3} | @\w+\s | \w+=  # A line that is commented out.
      | m\s+h\s+dom\b | [.|][-\s|]{3} | period\s+in          # The usual column headings.
      | \(Cron\ version                                      # The end of the spool's header.
    """,
    re.VERBOSE,
)


class Line(NamedTuple):
    number: int
    text: str  # Without its indent.
    comment: str | None  # The comment directly above the line.
    heading: str | None  # The comment above the lines that it stands with.


def meaningful_lines(numbered: Iterator[tuple[int, str]]) -> Iterator[Line]:
    above: list[str] = []
    heading = block = None
    for number, raw in numbered:
        text = raw.lstrip(BLANKS)
        if text.startswith(OUR_COMMENT):
            continue
        if text.startswith("#"):
            words = text.strip("#" + BLANKS)
            if mark := WHENEVER_MARK.match(words):  # Its blocks have blank lines in them.
                heading, block = None, words[:1000] if mark[1] == "Begin" else None
            if _NO_DESCRIPTION.match(words):
                above.clear()
            elif words.strip("-=*"):
                above.append(words)
            continue
        if text and not _CODE_FENCE.fullmatch(text):
            comment = " ".join(above).replace("\0", "")[:1000] or None
            heading = comment or heading
            yield Line(number, text, comment, block or heading)
        else:
            heading = None
        above.clear()


def split_fields(text: str, count: int) -> list[str]:
    """Up to `count` fields, then the rest of the line as it stands."""
    return [part for part in _SEPARATOR.split(text, maxsplit=count) if part]


def split_assignment(text: str) -> tuple[str, str] | None:
    """The name and everything after the `=`, or None if the line is no assignment."""
    match = _ASSIGNMENT.fullmatch(text) if "=" in text else None
    return (match[1] or match[2] or match[3], match[4]) if match else None


def unquote(name: str, written: str) -> str:
    """Quotes preserve leading and trailing blanks.

    Nothing is expanded, and `#` is not a comment.
    """
    value = written.rstrip(BLANKS)
    if not value.startswith(("'", '"')):
        return value
    if value.find(value[0], 1) != len(value) - 1:
        raise BadInput(
            f"the value of {quoted(name)} must end with its closing quote.",
            "Remove what follows it, as cron does not even allow a comment there.",
        )
    return value[1:-1]


def split_percent(text: str) -> tuple[str, str | None]:
    """The command, and its input: what follows the first bare `%`, with later ones as newlines."""
    if "%" not in text:
        return text, None
    end = next((match for match in re.finditer(r"\\.|%", text) if match[0] == "%"), None)
    head, tail = (text[: end.start()], text[end.end() :]) if end else (text, "")
    command = re.sub(r"\\.", lambda pair: "%" if pair[0] == "\\%" else pair[0], head)
    stdin = re.sub(r"\\%|%", lambda match: "\n" if match[0] == "%" else "%", tail)
    return command, (stdin.removesuffix("\n") + "\n" if stdin else None)


def join_percent(command: str, stdin: str | None) -> str:
    text = command.replace("%", "\\%")
    if stdin is None:
        return text
    if re.search(r"[^\n]\n\Z", stdin):
        stdin = stdin[:-1]  # Cron adds the last newline itself.
    return text + "%" + stdin.replace("%", "\\%").replace("\n", "%")
