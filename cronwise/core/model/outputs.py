"""The values that a run passes to the jobs after it."""

import re

from cronwise.core.text import quoted

OUTPUT_VARIABLE, INPUT_PREFIX = "CRONWISE_OUTPUT", "CRONWISE_IN_"
LARGEST_OUTPUT = 64 * 1024
LARGEST_INPUT = 256 * 1024

Values = dict[str, str]


def parse_values(text: str) -> Values:
    """Raises ValueError. A value is the rest of its line, quotes and all."""
    values = {}
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            match = re.fullmatch(r"\s*(?:export\s+)?([A-Za-z0-9_]+)=([^\0]*?)\r?", line)
            if not match:
                raise ValueError(f"line {number}, {quoted(line)}, is not of the form KEY=value")
            values[match[1]] = match[2]
    return values
