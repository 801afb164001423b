"""Whether a failed attempt is followed by another, and when."""

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.schedule.timetable import scramble


def why_no_retry(spec: JobSpec, attempt: int, exit_code: int | None) -> str | None:
    """Return why there is no retry, or None if there is one.

    The reason is empty for a job without retries, since that needs no explanation.
    """
    if not spec.retries:
        return ""
    if str(exit_code) in (spec.no_retry_on or "").split(","):
        return f"exit {exit_code} is marked as permanent"
    return "its retries were used up" if attempt > spec.retries else None


def retry_delay(spec: JobSpec, attempt: int, seed: int) -> int:
    """The delay after this attempt, in milliseconds.

    Jitter can shorten or lengthen it, but never beyond the maximum delay.
    """
    cap = max(spec.retry_max_delay, spec.retry_delay)
    delay = float(spec.retry_delay)
    for _ in range(1, attempt):
        delay = min(delay * spec.retry_backoff, cap)
    swing = scramble(seed, attempt) % 2001 / 1000 - 1
    return round(min(delay * (1 + swing * spec.retry_jitter), cap))
