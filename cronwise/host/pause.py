"""Waiting a moment."""

import select


def pause(seconds: float) -> None:
    """Not `time.sleep`, which fails with EINVAL under libfaketime, the way to try out a date."""
    select.select([], [], [], seconds)
