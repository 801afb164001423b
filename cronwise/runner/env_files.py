r"""The syntax of an env file, as dotenv, Docker, systemd and a shell's `export -p` write it.

python-dotenv's parser would change values that jobs rely on. It keeps the backslash of "\$", makes
control characters of "C:\app\bin", halves that of '\\host', and cannot read `declare -x`.
"""

import re
import shlex

from cronwise.core.text import to_bytes

# Only single characters repeat possessively, since Python 3.11.2 gets that wrong for groups.
_BLANK = r"[ \t\xa0]"
_NAME = r"[A-Za-z_][\w.-]*+"
_KEYWORD = r"(?:export|declare|typeset|readonly)(?:[ \t]++-[\w-]++)*[ \t]++"
# In 'p4ss'#word', the quote that is left over shows that the `#` belongs to the value.
_TOUCHING = "|".join(rf"(?<={q})\#(?:[^{q}\n]*+{q}[^{q}\n]*+{q})*[^{q}\n]*+" for q in "'\"")
_END = rf"(?:{_TOUCHING}|\#{_BLANK}.*|;?(?:{_BLANK}++(?:\#.*)?)?)$"

_FILLER = re.compile(
    rf"""(?: [\s\ufeff]++ | [\#;].*
           | {_KEYWORD}{_NAME}{_BLANK}*+$            # It is exported, but has no value.
           | (?:declare|typeset)\ -[aA]\w*\ \w+=\(.*  # A shell passes on no array.
         )*""",
    re.VERBOSE | re.MULTILINE,
)
_ZSH_LIST = re.compile(rf"{_KEYWORD}(?P<name>\w++) \w++=\((?P<items>.*)\)$", re.MULTILINE)
_START = re.compile(rf"(?P<keyword>{_KEYWORD})?(?P<name>{_NAME}){_BLANK}*+={_BLANK}*+")
_QUOTED = re.compile(
    rf"""(?: '(?P<single>[^']*+)'
           | "(?P<double>(?:[^"\\]|\\[\s\S])*)"
           | (?P<joined>(?:'[^']*+'(?!')|"'++"(?!")|\\')+)  # A shell's 'it'\''s' or 'it'"'"'s'
           | '(?P<dotenv>(?:\\'|[^'\n])*)'                  # dotenv's 'it\'s'
         ){_END}""",
    re.VERBOSE | re.MULTILINE,
)
_ANSI_C = re.compile(rf"\$'((?:[^'\\]|\\.)*)'{_END}", re.MULTILINE)
_UNQUOTED = re.compile(
    rf"""(?P<value>(?!['"])(?:
             (?<![\w\\])(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*+')(?!\w)  # It holds no comment.
           | (?!(?<={_BLANK})\#).
         )*).*""",
    re.VERBOSE,
)
_ESCAPES = {"n": "\n", "t": "\t", "\n": "", '"': '"', "\\": "\\", "$": "$", "`": "`"}
_ANSI_C_ESCAPE = re.compile(rb"\\(?:([0-3]?[0-7]{1,2})|x([0-9a-fA-F]{1,2})|(.))")
_ANSI_C_LETTERS = dict(zip(b"abeEfnrtv\\'\"?", b"\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


class BadLine(Exception):
    """It holds none of the line's text, which may be a secret."""

    def __init__(self, number: int, problem: str) -> None:
        self.number, self.problem = number, problem


def parse_env(text: str) -> dict[bytes, bytes]:
    variables, position = {}, 0
    while (position := _end_of_filler(text, position)) < len(text):
        start = _START.match(text, position) or _ZSH_LIST.match(text, position)
        problem = "has a quote that is not closed, or text after a closing quote"
        try:
            found = _value(text, start) if start else None
        except (KeyError, ValueError):
            found, problem = None, "has quoting that only its own shell can read"
        if not start or not found or b"\0" in found[0]:
            problem = problem if start and not found else "is not of the form NAME=value"
            raise BadLine(text.count("\n", 0, position) + 1, problem)
        variables[to_bytes(start["name"])], position = found
    return variables


def _end_of_filler(text: str, position: int) -> int:
    match = _FILLER.match(text, position)
    return match.end() if match else position


def _value(text: str, start: re.Match[str]) -> tuple[bytes, int] | None:
    """The value, and where its last line ends."""
    if start.re is _ZSH_LIST:
        return to_bytes(":".join(shlex.split(start["items"]))), start.end()
    if start["keyword"] and (match := _ANSI_C.match(text, start.end())):
        return _ANSI_C_ESCAPE.sub(_ansi_c_byte, to_bytes(match[1])), match.end()
    may_be_quoted = start["keyword"] or text.startswith(("'", '"'), start.end())
    if may_be_quoted and (match := _QUOTED.match(text, start.end())):
        return to_bytes(_unquote(match)), match.end()
    if match := _UNQUOTED.match(text, start.end()):
        return to_bytes(match["value"].rstrip(" \t\xa0")), match.end()
    return None


def _unquote(match: re.Match[str]) -> str:
    if match["double"]:
        return re.sub(r"\\([\s\S])", lambda pair: _ESCAPES.get(pair[1], pair[0]), match["double"])
    if match["joined"]:
        return re.sub(r"""'([^']*)'|"('+)"|\\(')""", r"\1\2\3", match["joined"])
    return match["single"] or (match["dotenv"] or "").replace("\\'", "'")


def _ansi_c_byte(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return bytes([_ANSI_C_LETTERS[letter[0]]])
    return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])
