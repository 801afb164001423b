"""The search for plain text must never hide a line that the pattern matches."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cronwise.core.errors import BadInput
from cronwise.operations.runs.line_search import LineSearch

ATOMS = st.sampled_from(["a", "b", "A", "ab", "é", "É", ".", "[ab]", r"\w", "^", "$", ""])
PATTERNS = st.recursive(
    ATOMS,
    lambda part: st.builds(
        str.format,
        st.sampled_from(
            ["{}{}", "{}|{}", "({}){}", "({})?{}", "({})+{}", "(?i:{}){}", "(?!{}){}", "({})*?{}"]
        ),
        part,
        part,
    ),
    max_leaves=6,
)


@settings(max_examples=500)
@given(PATTERNS, st.booleans(), st.lists(st.text("abABéÉ \r", max_size=4), max_size=20))
def test_it_finds_the_lines_that_trying_each_one_finds(pattern, ignore_case, lines):
    regex = re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    found = LineSearch(pattern, ignore_case).matching("".join(f"{x}\n" for x in lines).encode())
    assert found.decode() == "".join(
        f"{line}\n" for line in lines if regex.search(line) or regex.search(line.removesuffix("\r"))
    )


@pytest.mark.parametrize("pattern", ["ERROR: disk", "^ERROR", "full$", r"\[31m"])
def test_a_line_is_found_by_what_a_terminal_shows_of_it(pattern):
    line = b"\x1b[31mERROR\x1b[0m: disk full\r\n"
    assert LineSearch(pattern).matching(b"fine\n" + line) == line


def test_posix_classes_and_bytes_that_are_not_text():
    assert LineSearch("x[[:digit:]]+").matching(b"xd]\n\xffx12\n") == b"\xffx12\n"
    assert LineSearch(r"\ud800").matching(b"a\n") == b""
    with pytest.raises(BadInput, match="not a regular expression"):
        LineSearch("*.txt")
