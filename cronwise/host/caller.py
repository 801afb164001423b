"""The folder and PATH of whoever adds a job."""

from typing import NamedTuple


class Caller(NamedTuple):
    """Where a job is added from. It will run as it would have there."""

    folder: str
    path: str | None
