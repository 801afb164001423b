"""Finding the lines of a block of output that match a regular expression.

`re` is many times slower than grep for most patterns. So, as grep does, this first looks for plain
text that every match must contain, and tries the pattern only on the lines that have it.
"""

import re
import warnings
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from cronwise.core.errors import BadInput
from cronwise.core.text import from_bytes, quoted, to_bytes, without_colours

_MOST_WORDS = 16
_FIRST_SURROGATE = 0xD800
_FEW_CANDIDATES = 1024  # At one in so many bytes, trying every line is as quick.
_POSIX_CLASSES = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:blank:]": r" \t",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r"\s",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9a-fA-F",
}


class LineSearch:
    def __init__(self, pattern: str, ignore_case: bool = False) -> None:
        source = re.sub(r"\[:\w+:\]", lambda name: _POSIX_CLASSES.get(name[0], name[0]), pattern)
        try:
            with warnings.catch_warnings(action="ignore"):
                self._regex = re.compile(source, re.IGNORECASE if ignore_case else 0)
                parsed = _parser.parse(source)
        except (re.error, RecursionError, OverflowError) as error:
            raise BadInput(
                f"{quoted(pattern)} is not a regular expression: {error}.",
                "To match a character such as ( [ * or ?, put \\ before it.",
            ) from None
        self._folds = bool(self._regex.flags & re.IGNORECASE)
        words = _required_words(parsed, self._folds)
        self._words = [to_bytes(word.lower() if self._folds else word) for word in words]

    def matching(self, block: bytes) -> bytes:
        """The lines that match. Each line of the block, and of the result, ends with a newline."""
        if b"\x1b" in block or b"\r" in block:
            return self._matching_as_shown(block)
        starts = self._candidates(block)
        if starts is not None:
            block = b"".join(block[start : block.index(b"\n", start) + 1] for start in starts)
        lines = filter(self._regex.search, from_bytes(block).split("\n")[:-1])
        return to_bytes("\n".join([*lines, ""]))

    def _matching_as_shown(self, block: bytes) -> bytes:
        """People search for what they saw, which has no colour codes or CR at a line's end."""
        text = from_bytes(block)
        shown = without_colours(text).replace("\r\n", "\n")
        if self._candidates(block) == [] == self._candidates(to_bytes(shown)):
            return b""
        search, pairs = self._regex.search, zip(text.split("\n"), shown.split("\n"), strict=True)
        lines = [line for line, plain in list(pairs)[:-1] if search(plain) or search(line)]
        return to_bytes("\n".join([*lines, ""]))

    def _candidates(self, block: bytes) -> list[int] | None:
        """The starts of the lines that may match, or None if all must be tried."""
        if not self._words:
            return None
        text, most = block.lower() if self._folds else block, 8 + len(block) // _FEW_CANDIDATES
        starts = set()
        for word in self._words:
            found = text.find(word)
            while found >= 0:
                starts.add(text.rfind(b"\n", 0, found) + 1)
                if len(starts) > most:
                    return None
                found = text.find(word, text.index(b"\n", found) + 1)
        return sorted(starts)


def _required_words(parsed: Any, folds: bool) -> list[str]:
    """Words of which every match contains at least one, or none if there are no such words."""
    choices, word = [], ""
    for operator, operand in parsed:
        # Bytes have no letter case beyond ASCII.
        if operator is _parser.LITERAL and operand < (128 if folds else _FIRST_SURROGATE):
            word += chr(operand)
            continue
        choices.append([word])
        word = ""
        if operator is _parser.SUBPATTERN and not operand[1]:  # A group that turns on no flag.
            choices.append(_required_words(operand[3], folds))
        elif operator in (_parser.MAX_REPEAT, _parser.MIN_REPEAT) and operand[0]:
            choices.append(_required_words(operand[2], folds))
        elif operator is _parser.BRANCH:
            branches = [_required_words(branch, folds) for branch in operand[1]]
            if all(branches):
                choices.append([each for branch in branches for each in branch])
    usable = [each for each in (*choices, [word]) if 0 < len(each) <= _MOST_WORDS and all(each)]
    return max(usable, key=lambda words: (min(map(len, words)), -len(words)), default=[])
