"""An origin is what asked for a run: the schedule, or one manual request or backfill.

The runs of one origin and slot are one flow. A nested flow's origin is a path: that of the outer
run, a slash, and the outer job's id.
"""

import os

_BACKFILL = "backfill."


def new_manual_origin() -> str:
    return f"manual.{os.urandom(4).hex()}"


def backfill_origin(backfill_id: int) -> str:
    return f"{_BACKFILL}{backfill_id}"


def backfill_of(origin: str) -> int | None:
    """The id of the backfill that it is part of, however deeply."""
    number = origin.removeprefix(_BACKFILL).partition("/")[0]
    return int(number) if origin.startswith(_BACKFILL) and number.isdecimal() else None


def inner_origin(origin: str, outer_job_id: int) -> str:
    return f"{origin}/{outer_job_id}"


def outer_of(origin: str) -> tuple[str, int] | None:
    """The origin and job id of the run that it is nested in."""
    outer, slash, job_id = origin.rpartition("/")
    return (outer, int(job_id)) if slash and job_id.isdecimal() else None


def is_scheduled(origin: str) -> bool:
    return origin.startswith("schedule")


def is_backfill_or_nested(origin: str) -> bool:
    """Such runs only take turns with the job's own: no overlap policy counts or drops them."""
    return "/" in origin or origin.startswith(_BACKFILL)
