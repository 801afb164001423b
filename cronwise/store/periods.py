"""Selecting the runs of a period."""

from cronwise.core.options.period import ALL_TIME, Period


def runs_within(period: Period) -> str:
    """A run counts from its start to its end, and a row that never started by its slots."""
    if period == ALL_TIME:
        return "TRUE"
    end = "CASE WHEN started_at IS NULL THEN last_slot ELSE finished_at END"
    return (
        f"coalesce(started_at, slot) <= {period.last:d}"
        f" AND (finished_at IS NULL OR {end} >= {period.first:d})"
    )
