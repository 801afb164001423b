"""The form of `--env-file` that names files in systemd's syntax: `systemd:/etc/a:-/etc/b`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

PREFIX = "systemd:"


class UnitEnvFile(NamedTuple):
    pattern: str  # An absolute path, perhaps with wildcards.
    is_optional: bool


def unit_env_files(reference: str) -> list[UnitEnvFile]:
    """There are none if the reference is an ordinary path."""
    if not re.fullmatch(r"systemd(:-?/[^:]*)+", reference):
        return []
    items = reference.removeprefix(PREFIX).split(":")
    return [UnitEnvFile(item.removeprefix("-"), item.startswith("-")) for item in items]


def as_reference(files: Iterable[UnitEnvFile]) -> str:
    return PREFIX + ":".join("-" * file.is_optional + file.pattern for file in files)
