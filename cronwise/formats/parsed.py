"""What reading or writing a file of jobs gives, whatever its format."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.limits import Group, Resource
from cronwise.core.options.option import as_in_file

LARGEST_FILE = 64 * 2**20
MOST_JOBS = 250_000
MOST_FILES = 10_000
# Each job stores its own copy of the variables above it, so a small file could ask for gigabytes.
_MOST_VARIABLE_BYTES = 256 * 2**20

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Sequence[Item], label: str) -> Iterable[Item]:
        """Yield the items, perhaps showing how far it has got. A step may have none to count."""


def no_progress(items: Sequence[Item], label: str) -> Iterable[Item]:
    return items


class Note(NamedTuple):
    line: int | None
    message: str
    file: str | None = None  # Where the input is several files, such as a timer and its service.

    def __str__(self) -> str:
        place = [self.file, f"line {self.line}" if self.line else None]
        return ": ".join([*filter(None, place), self.message])


class Entry(NamedTuple):
    line: int | None
    spec: JobSpec
    name: str | None = None
    paused: bool | None = None
    # For times such as `tomorrow 9am`: the spec as it would have been read at another moment.
    as_of: Callable[[int], JobSpec] | None = None
    heading: str | None = None  # The comment over the block of a crontab that the line is in.


@dataclass
class Parsed:
    entries: list[Entry] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    errors: list[Note] = field(default_factory=list)
    limits: list[Resource | Group] = field(default_factory=list)
    has_extra_fields: bool = False  # Seconds or a year, which cron does not know.
    _variable_bytes: int = 0

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        env = entry.spec.env
        self._variable_bytes += sum(map(len, env)) + sum(map(len, env.values())) + 8 * len(env)
        if len(self.entries) > MOST_JOBS:
            raise FileLimitExceeded(f"the file holds more than the limit of {MOST_JOBS:,} jobs.")
        if self._variable_bytes > _MOST_VARIABLE_BYTES:
            raise FileLimitExceeded("the jobs' variables add up to more than the limit of 256 MiB.")

    def warn(self, line: int | None, message: str) -> None:
        self.warnings.append(Note(line, message))

    def refuse(self, line: int | None, error: BadInput, subject: str = "") -> None:
        """Record an error and continue, so that the user sees all errors at once."""
        if isinstance(error, FileLimitExceeded):
            raise error
        self.errors.append(Note(line, f"{subject}{as_in_file(error)}"))
        if len(self.errors) > MOST_JOBS:
            raise FileLimitExceeded(
                f"the file has more than {MOST_JOBS:,} bad lines.",
                "Check that it is the right file.",
            )


class Totals:
    """The limits of one file also hold for all the files of one command together."""

    def __init__(self) -> None:
        self._jobs = self._errors = self._variable_bytes = 0

    def add(self, parsed: Parsed) -> None:
        self._jobs += len(parsed.entries)
        self._errors += len(parsed.errors)
        self._variable_bytes += parsed._variable_bytes
        for count, most, what in (
            (self._jobs, MOST_JOBS, f"{MOST_JOBS:,} jobs"),
            (self._errors, MOST_JOBS, f"{MOST_JOBS:,} bad lines"),
            (self._variable_bytes, _MOST_VARIABLE_BYTES, "256 MiB of variables"),
        ):
            if count > most:
                raise too_much_together(what)


def too_much_together(limit: str) -> "FileLimitExceeded":
    return FileLimitExceeded(
        f"together, these paths hold more than the limit of {limit}.", "Give fewer at a time."
    )


class Written(NamedTuple):
    text: str
    notes: list[str]


class FileLimitExceeded(BadInput):
    """The file as a whole exceeds a limit."""
