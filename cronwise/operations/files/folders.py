"""From the paths that the user gave to the files that are read, and those that are skipped."""

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.formats.parsed import MOST_FILES, too_much_together
from cronwise.host import cron_folders
from cronwise.host.cron_folders import CRON_FOLDERS
from cronwise.host.root_access import as_named_by_caller
from cronwise.host.schedulers import timer_template
from cronwise.operations.files.inputs import STDIN, full_path

_UNITS = (".timer", ".service")
_OTHER_UNITS = (
    ".service",
    ".socket",
    ".target",
    ".path",
    ".mount",
    ".automount",
    ".slice",
    ".swap",
)
_DOCUMENTS = (".md", ".rst")


class Skipped(NamedTuple):
    path: str
    reason: str


# For a folder's path and entries: the entries that are of interest, each with why it is skipped.
Chooser = Callable[[str, list[str]], Iterator[tuple[str, str | None]]]


@dataclass
class Selection:
    files: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    folders: dict[str, str] = field(default_factory=dict)  # As given, by real path.

    @property
    def is_one_file(self) -> bool:
        return len(self.files) == 1 and not self.folders and not self.skipped


def select_job_files(paths: Sequence[str], prune: bool) -> Selection:
    return _select(paths, prune, _job_files, lambda path: None)


def select_imports(
    paths: Sequence[str], prune: bool, dialect: str | None, has_command: bool
) -> Selection:
    """A file that is named alone is always read. Among several, it may be part of a `*`."""

    def choose(folder: str, entries: list[str]) -> Iterator[tuple[str, str | None]]:
        return _imports(folder, entries, dialect, has_command)

    named = [spool for path in paths for spool in _spools_in(path) or [path]]
    is_alone = len(set(paths)) == 1
    return _select(named, prune, choose, lambda path: None if is_alone else _why_skipped(path))


def _select(
    paths: Sequence[str], prune: bool, choose: Chooser, why_skipped: Callable[[str], str | None]
) -> Selection:
    selection, seen = Selection(), set[Hashable]()
    for given in dict.fromkeys(paths):
        with as_named_by_caller(given):
            if given != STDIN and os.path.isdir(given):
                selection.folders.setdefault(os.path.realpath(given), given)
                chosen = list(choose(given, _entries(given, prune)))
            else:
                _require(given)
                chosen = [(given, why_skipped(given))]
            for path, reason in chosen:
                if (key := (_sameness(path), reason)) in seen:
                    continue
                seen.add(key)
                if reason:
                    selection.skipped.append(Skipped(path, reason))
                else:
                    selection.files.append(path)
        if len(seen) > MOST_FILES:
            raise too_much_together(f"{MOST_FILES:,} files")
    return selection


def _require(path: str) -> None:
    """A mistyped path is an error even with --skip-bad. A timer's instance has no file."""
    try:
        if path != STDIN and not ("@" in path and path.endswith(".timer")):
            os.stat(path)
    except OSError as error:
        raise BadInput(f"cannot read {printable(path)}: {error.strerror}.") from error


def _sameness(path: str) -> Hashable:
    """Links to one file are one file, unless their names or folders decide what they mean."""
    if path == STDIN or cron_folders.is_script(path):
        return path if path == STDIN else full_path(path)
    by_name = path.endswith(".timer") or cron_folders.is_spool(os.path.dirname(full_path(path)))
    return os.path.realpath(path), os.path.basename(path) if by_name else None


def _entries(folder: str, prune: bool) -> list[str]:
    try:
        with os.scandir(folder) as found:
            names = sorted(entry.name for entry in islice(found, MOST_FILES + 1))
    except OSError as error:
        raise BadInput(f"cannot read {printable(folder)}: {error.strerror}.") from error
    if len(names) > MOST_FILES:
        raise too_much_together(f"{MOST_FILES:,} files")
    if prune and not names and os.path.basename(os.path.abspath(folder)) not in CRON_FOLDERS:
        raise BadInput(
            f"{printable(folder)} is empty, as when a deployment fails, so nothing was pruned.",
            "To cancel all of its jobs, leave a file such as .keep in it.",
        )
    return [os.path.join(folder, name) for name in names]


def _spools_in(path: str) -> list[str]:
    """Debian and SUSE keep the crontabs one folder below where Red Hat does."""
    if not os.path.abspath(path).endswith("/spool/cron"):
        return []
    inner = (os.path.join(path, name) for name in ("crontabs", "tabs"))
    return [each for each in inner if os.path.isdir(each)]


def _why_skipped(path: str) -> str | None:
    return None if path == STDIN else cron_folders.why_not_imported(path)


def _job_files(folder: str, entries: list[str]) -> Iterator[tuple[str, str | None]]:
    for path in entries:
        name = os.path.basename(path).lower()
        if name.endswith(".toml"):
            # A link to nothing is read, and so is an error: its jobs must not silently stay.
            is_odd = os.path.exists(path) and cron_folders.why_not_a_file(path)
            yield path, cron_folders.why_leftover(path) or is_odd or None
        elif ".toml" in name:
            yield path, "its name does not end in .toml"
        elif os.path.isdir(path) and not name.startswith("."):
            yield path, "it is a folder"


def _imports(
    folder: str, entries: list[str], dialect: str | None, has_command: bool
) -> Iterator[tuple[str, str | None]]:
    whole = os.path.abspath(folder)
    if os.path.basename(whole) in CRON_FOLDERS or cron_folders.is_spool(whole):
        for path in entries:
            yield path, cron_folders.why_not_a_file(path) or _why_skipped(path)
        return
    if inner := [path for path in entries if os.path.basename(path) in CRON_FOLDERS]:
        raise BadInput(
            f"{printable(folder)} holds cron's folders, among other things.",
            f"Name them, as in {printable(inner[0])}. `cronwise import` alone lists what there is.",
        )
    has_units = any(path.endswith((*_UNITS, ".target.wants")) for path in entries)
    if dialect == "timer" or (dialect is None and has_units):
        yield from _timers(folder, entries)
        return
    reasons = {path: _why_other(path, dialect == "ics" or has_command) for path in entries}
    if all(reasons.values()) and any(path.lower().endswith(".toml") for path in entries):
        raise BadInput(f"{printable(folder)} holds job files.", "Use `cronwise apply`.")
    yield from reasons.items()


def _timers(folder: str, entries: list[str]) -> Iterator[tuple[str, str | None]]:
    """A template stands for its enabled instances."""
    links, names = sorted(Path(folder).glob("*.wants/*.timer")), set(map(os.path.basename, entries))
    for link in links:
        if names.isdisjoint([link.name, timer_template(link.name)]):
            yield str(link), "its file is in another folder: name this link to import it"
    for path in entries:
        if path.endswith("@.timer"):
            instances = [link for link in links if link.name.startswith(Path(path).stem)]
            yield from ((str(link.parents[1] / link.name), None) for link in instances)
            if not instances:
                yield path, "it is a template: name an instance, as in NAME@INSTANCE.timer"
        elif path.endswith(".timer"):
            is_masked = os.path.realpath(path) == os.devnull
            reason = cron_folders.why_leftover(path) or cron_folders.why_not_a_file(path)
            yield path, "it is masked" if is_masked else reason
        elif os.path.isfile(path) and not path.endswith(_OTHER_UNITS):
            yield path, "it is not a timer"


def _why_other(path: str, wants_calendars: bool) -> str | None:
    name = os.path.basename(path).lower()
    if reason := cron_folders.why_leftover(path) or cron_folders.why_not_a_file(path):
        return reason
    if wants_calendars:
        return None if name.endswith(".ics") else "its name does not end in .ics"
    if name.endswith(".toml"):
        return "it is a job file, for `cronwise apply`"
    return "it is a document" if name.endswith(_DOCUMENTS) or name.startswith("readme") else None
