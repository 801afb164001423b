"""Reading TOML, within limits, and with a clear error for a pasted no-break space."""

import re
from bisect import bisect_left
from itertools import accumulate, islice
from typing import Any

import tomli

from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.host.text_files import decode_text

# The last one is how a Latin-1 no-break space looks after decoding.
_NO_BREAK_SPACE = re.compile("[\xa0\u2007\u202f\udca0]")

# tomli needs quadratic memory for the parts of a key, and recurses for each level of brackets.
_MOST_KEY_PARTS = _MOST_BRACKETS = 16
# A closing quote is optional, so that an unclosed string is scanned only once.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\[^\n])*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+",
    re.DOTALL,
)
_LONG_KEY = re.compile(rf"\.(?:[\w \t-]*+\.){{{_MOST_KEY_PARTS - 1}}}")
_BRACKET = re.compile(r"[\[\]{}]")
_DEPTH_CHANGES = {"[": 1, "{": 1, "]": -1, "}": -1}


def parse_toml(data: bytes, label: str) -> dict[str, Any]:
    text = decode_text(data, label)
    _refuse_deep_nesting(text, label)
    try:
        return tomli.loads(text)
    except ValueError as error:
        invalid = f"{printable(label)} is not valid TOML"
        if line := _line_of_bad_no_break_space(text, str(error)):
            raise BadInput(
                f"{invalid}: line {line} has a no-break space.",
                "Replace it with an ordinary space. Text copied from a web page often has them.",
            ) from error
        raise BadInput(f"{invalid}: {printable(str(error))}.") from error


def _refuse_deep_nesting(text: str, label: str) -> None:
    bare = _STRING_OR_COMMENT.sub(_line_ends if '"""' in text or "'''" in text else "", text)
    bare = _NO_BREAK_SPACE.sub(" ", bare)  # Such a file is parsed with ordinary spaces too.

    def refusal(found: re.Match[str], problem: str) -> BadInput:
        line = bare.count("\n", 0, found.start()) + 1
        return BadInput(f"{printable(label)}: line {line} {problem}.")

    if key := _LONG_KEY.search(bare):
        raise refusal(key, f"has a key with more than the limit of {_MOST_KEY_PARTS} dotted parts")
    depths = list(accumulate(map(_DEPTH_CHANGES.__getitem__, _BRACKET.findall(bare))))
    if _MOST_BRACKETS + 1 in depths:
        bracket = next(islice(_BRACKET.finditer(bare), depths.index(_MOST_BRACKETS + 1), None))
        problem = f"nests arrays or tables deeper than the limit of {_MOST_BRACKETS} levels"
        raise refusal(bracket, problem)


def _line_ends(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _line_of_bad_no_break_space(text: str, error: str) -> int | None:
    """The line of the no-break space that causes this error, or None if it has another cause.

    One in a string or a comment is valid. The bad one is the first that gives the same error when
    all later ones are replaced.
    """

    def fails_alike(kept_up_to: int) -> bool:
        try:
            tomli.loads(text[:kept_up_to] + _NO_BREAK_SPACE.sub(" ", text[kept_up_to:]))
        except ValueError as other:
            return str(other) == error
        return False

    ends = [match.end() for match in _NO_BREAK_SPACE.finditer(text)]
    if not ends or fails_alike(0):
        return None
    return text.count("\n", 0, ends[bisect_left(ends[:-1], True, key=fails_alike)]) + 1
