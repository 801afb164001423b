"""Removing log folders that hold nothing. The runner makes one again when it needs it."""

import os
from collections.abc import Iterator
from contextlib import suppress

from cronwise.host.home import Home

_FOLDERS_PER_STEP = 50


def remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def remove_empty_folders(home: Home) -> Iterator[None]:
    """Find those that an earlier release or a crash left behind. It yields between steps."""
    with suppress(OSError), os.scandir(home.logs) as entries:
        for number, entry in enumerate(entries, start=1):
            if entry.name.isdecimal():
                remove_if_empty(entry.path)
            if number % _FOLDERS_PER_STEP == 0:
                yield
