"""The folder and PATH of whoever adds a job."""

from typing import NamedTuple


class Caller(NamedTuple):
    """The folder and PATH that a job is added from, and that it will run with."""

    folder: str
    path: str | None
