"""Encoding a cause for a database column, and decoding it."""

import json
from functools import lru_cache

from cronwise.core.model.cause import Cause, CauseKind


def encode_cause(cause: Cause | None) -> str | None:
    return cause and json.dumps(cause.to_stored(), separators=(",", ":"))


@lru_cache(maxsize=1024)
def decode_cause(stored: str | None) -> Cause | None:
    try:
        return None if stored is None else Cause.from_stored(json.loads(stored))
    except (ValueError, TypeError):  # A damaged row must not stop the other jobs.
        return Cause(CauseKind.ERROR, "its cause cannot be read")
