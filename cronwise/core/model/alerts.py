"""What an alert says, and when a repeat of it may be sent."""

from enum import StrEnum
from typing import NamedTuple

from cronwise.core.time.instants import format_instant


class Kind(StrEnum):
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    LOST = "lost"
    MISSED = "missed"
    BREAKER_OPEN = "breaker_open"
    OVERDUE = "overdue"
    STALLED = "stalled"
    RECOVERED = "recovered"
    STARTED = "started"  # This and the next are routine, for pings and `--on-success`.
    SUCCEEDED = "succeeded"
    CANCELLED = "cancelled"  # Only for pings: a run that started was stopped or dropped.
    REMINDER = "reminder"
    TEST = "test"


RUN_FAILURES = (Kind.FAILED, Kind.TIMED_OUT, Kind.LOST)
# A recovery ends these.
PROBLEM_KINDS = (*RUN_FAILURES, Kind.BREAKER_OPEN, Kind.OVERDUE, Kind.STALLED)

# The kinds that go to each channel, which is named for the option that gives its targets.
# Pings follow runs rather than alerts, so they have their own rules in `alerts/pings.py`.
CHANNELS: dict[str, tuple[Kind, ...]] = {
    "notify": (*PROBLEM_KINDS, Kind.MISSED, Kind.RECOVERED, Kind.REMINDER),
    "on_remind": (Kind.REMINDER,),
    "on_failure": (*PROBLEM_KINDS, Kind.MISSED),
    "on_success": (Kind.SUCCEEDED, Kind.RECOVERED),
}

_HEADLINES = {
    Kind.TIMED_OUT: "timed out",
    Kind.LOST: "was lost",
    Kind.MISSED: "missed a run",
    Kind.BREAKER_OPEN: "is stopped by its circuit breaker",
    Kind.OVERDUE: "is overdue",
    Kind.STALLED: "is stalled",
    Kind.REMINDER: "is due soon",
    Kind.TEST: "alert",
}
MAX_REMINDERS = 50  # Pending for one job at a time.
_CHANGES_PER_WINDOW = 3


class Target(NamedTuple):
    job_id: int
    channel: str
    fingerprint: int


class Alert(NamedTuple):
    kind: str
    job: str
    at: int
    reason: str = ""
    run: int | None = None
    attempt: int | None = None
    scheduled_at: str | None = None
    exit_code: int | None = None
    signal: int | None = None
    log_tail: str = ""
    repeats: int = 1  # How many alerts were merged. The other fields are from the latest.
    rid: str | None = None  # For a ping: the UUID that pairs a run's end with its start.
    duration: int | None = None

    def title(self, host: str) -> str:
        times = f" ({self.repeats:,} times)" if self.repeats > 1 else ""
        return f"{self.job} {_HEADLINES.get(Kind(self.kind), self.kind)} on {host}{times}"

    def body(self, longest: int | None = None) -> str:
        """The alert's text. The start of the log excerpt is cut to fit `longest`."""
        if longest and self.log_tail and (excess := len(self.body()) - longest) > 0:
            return self._replace(log_tail=self.log_tail[excess:]).body()
        facts = {
            "Job": self.job,
            "Reminder" if self.kind == Kind.REMINDER else "Reason": self.reason or None,
            "Exit code": self.exit_code,
            "Run": self.run and f"{self.run}, attempt {self.attempt}",
            "Due": self.scheduled_at,
            "Time": format_instant(self.at // 1000 * 1000),
        }
        lines = [f"{label}: {value}" for label, value in facts.items() if value is not None]
        lines += ["", "The end of its log:", self.log_tail] if self.log_tail else []
        lines += (
            ["", f"More: cronwise why {self.job}"]
            if self.kind not in (Kind.TEST, Kind.REMINDER)
            else []
        )
        return "\n".join(lines)

    def variables(self, host: str) -> dict[str, str]:
        """The environment for a hook. Every variable is always set, so that `set -u` is safe."""
        facts = {
            "EVENT": self.kind,
            "JOB": self.job,
            "REASON": self.reason,
            "RUN_ID": self.run,
            "ATTEMPT": self.attempt,
            "SCHEDULED_AT": self.scheduled_at,
            "EXIT_CODE": self.exit_code,
            "SIGNAL": self.signal,
            "LOG_TAIL": self.log_tail,
            "COUNT": self.repeats,
            "TITLE": self.title(host),
            "MESSAGE": self.body(),
        }
        return {f"CRONWISE_{key}": "" if fact is None else str(fact) for key, fact in facts.items()}


def send_at(sent: list[int], is_change: bool, window: int, now: int) -> int:
    """When an alert may be sent, given the times at which similar ones were sent.

    One is allowed in each window, or a few if the job's alert state keeps changing.
    """
    allowed = _CHANGES_PER_WINDOW if is_change else 1
    recent = sorted(at for at in sent if now - window < at <= now)
    return now if len(recent) < allowed else recent[-allowed] + window
