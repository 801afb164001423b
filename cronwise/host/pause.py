"""Waiting a moment."""

import select


def pause(seconds: float) -> None:
    """Use `select`, because `time.sleep` fails with EINVAL under libfaketime."""
    select.select([], [], [], seconds)
