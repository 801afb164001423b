"""What only a command line can mean: the caller's variables, and a schedule without quotes."""

import os
import re
import shutil

from cronwise.core.errors import BadInput
from cronwise.core.jobs.in_words import is_schedule
from cronwise.core.options.option import BadOption
from cronwise.core.text import from_bytes, quoted, to_bytes

_MOST_WORDS = 40


def with_caller_variables(given: dict[str, object]) -> dict[str, object]:
    """Give each `--env NAME` the value that it has in the caller's environment."""
    items = given.get("env")
    return given | {"env": list(map(_with_value, items))} if isinstance(items, list) else given


def _with_value(item: str) -> str:
    if "=" in item or not item:
        return item
    if (value := os.environb.get(to_bytes(item))) is None:
        raise BadOption(
            "env",
            f"{quoted(item)} is not set in your environment, so there is no value to copy.",
            "Export it first, or write NAME=VALUE.",
        )
    return f"{item}={from_bytes(value)}"


def take_schedule_words(
    given: dict[str, object], arguments: list[str], after_dashes: int = 0
) -> list[str]:
    """Move the rest of an unquoted `--every day at 9` into `given`. Returns the other arguments."""
    loose = arguments[: max(0, len(arguments) - after_dashes)]
    key = next((key for key in ("every", "cron") if key in given), None)
    if key is None or not loose or not re.match(r"\w", str(given[key])):
        return arguments
    if len(arguments) == 1 and (" " in loose[0] or shutil.which(loose[0])):
        return arguments  # In `--every 5 w`, the `w` is the command.
    for count in range(min(len(loose), _MOST_WORDS), 0, -1):
        words = " ".join([str(given[key]), *loose[:count]])
        if not is_schedule(words):
            continue
        if count < len(loose) or key != "every":
            raise BadInput(f"give the schedule as one option, in quotes: --every {quoted(words)}.")
        given[key] = words
        return arguments[count:]
    return arguments
