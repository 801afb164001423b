"""Reading a file that the user named, and knowing it again however its path is spelled."""

import os
import re
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.formats.parsed import LARGEST_FILE
from cronwise.host.home import current_folder
from cronwise.host.root_access import as_named_by_caller
from cronwise.host.text_files import read_limited

STDIN = "-"
PIPED = "stdin"


class Input(NamedTuple):
    label: str  # For messages.
    identity: str  # The same however the path was spelled.
    folder: str
    data: bytes


def read_input(path: str) -> Input:
    with as_named_by_caller(path):
        return _read_input(path)


def label_of(path: str) -> str:
    return "the input" if path == STDIN else path


def full_path(path: str) -> str:
    """The file's own link is not followed, since deployments swap it for each version."""
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)


def _read_input(path: str) -> Input:
    label = label_of(path)
    try:
        with open(0 if path == STDIN else path, "rb", closefd=path != STDIN) as file:
            data = read_limited(file, label, LARGEST_FILE)
    except OSError as error:
        raise BadInput(f"cannot read {printable(path)}: {error.strerror}.") from error
    if path != STDIN and os.path.isfile(path):
        folder = os.path.dirname(whole := full_path(path))
        if not re.fullmatch(r"/dev|/dev/fd|/proc/.*", folder):
            return Input(label, printable(whole), folder, data)
    return Input(label, PIPED, current_folder(), data)  # Also for <(crontab -l).
