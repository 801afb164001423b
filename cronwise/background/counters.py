"""The running totals behind the metrics. They are kept apart, so pruning never lowers them."""

from bisect import bisect_left
from collections import Counter

from cronwise.core.model.events import Event

# In seconds. Stored totals are named after these bounds, so a released one must stay.
_BOUNDS = (0.01, 0.1, 1, 10, 60, 300, 1800, 3600, 21_600, 86_400)

BUCKETS = (*map(str, _BOUNDS), "+Inf")


def tally(event: Event, totals: Counter[str]) -> None:
    totals[event.kind] += event.detail.get("count", 1)
    if event.kind == "run.started" and event.detail.get("attempt", 1) > 1:
        totals["retries"] += 1
    for name in ("duration", "lateness"):
        if (seconds := event.detail.get(name)) is not None:
            totals[f"{name}.{BUCKETS[bisect_left(_BOUNDS, seconds)]}"] += 1
            totals[f"{name}.sum"] += round(seconds * 1000)
