"""Events: the record of each change, written in the transaction that makes it."""

import signal
from typing import Any, NamedTuple

from cronwise.core.audience import flag
from cronwise.core.model.cause import Cause
from cronwise.core.model.run import traceparent
from cronwise.core.text import counted, quoted
from cronwise.core.time.date_format import with_local_times
from cronwise.core.time.durations import rough_duration
from cronwise.core.time.instants import format_instant

# An instant in any other option, such as the command, is the user's own text.
TIME_OPTIONS = ("at", "start", "until", "skip", "move", "also")


class Event(NamedTuple):
    at: int
    kind: str
    job_id: int | None
    job: str | None
    run_id: int | None
    detail: dict[str, Any]  # As in JSON output: instants in ISO 8601, durations in seconds.
    trace: str | None = None  # The trace id of the event's run.
    cause: Cause | None = None

    @property
    def reason(self) -> str | None:
        """The reason to display. Many kinds of event have only this text, and no cause."""
        if self.cause is None:
            return self.detail.get("reason")
        lead = "its retry was skipped: " if self.kind == "run.given_up" else ""
        return lead + self.cause.sentence()

    def to_json(self) -> dict[str, Any]:
        known = {"time": format_instant(self.at), "event": self.kind}
        if self.trace and self.run_id:
            known["traceparent"] = traceparent(self.trace, self.run_id)
        reason = {"reason": self.reason} if self.cause else {}
        return known | {"job": self.job, "run": self.run_id} | self.detail | reason

    def sentence(self) -> str:
        subject, _, verb = self.kind.partition(".")
        detail = self.detail
        words = verb.replace("_", " ")
        if subject == "run":
            words = f"run {self.run_id} {words}"
        elif subject != "job":
            name = detail.get("name") or detail.get(subject)
            words = (
                f"{subject} {name} {words}" if name and subject != "alert" else f"{subject} {words}"
            )
        if "count" in detail:
            words = f"{verb} {counted(detail['count'], 'slot')} from {detail['scheduled_at']}"
        elif "retry_at" in detail:
            words += f" as attempt {detail['attempt']}, for {detail['retry_at']}"
        elif "scheduled_at" in detail:
            words += f" for {detail['scheduled_at']} ({detail['trigger']})"
        if "during" in detail:
            words += f" during a {detail['during']}"
        if "of_slot" in detail:
            words += f" of the run at {detail['of_slot']}"
        if "duration" in detail:
            words += f" after {rough_duration(round(detail['duration'] * 1000))}"
        if detail.get("exit_code") or detail.get("signal"):
            words += f", {ending(detail.get('exit_code'), detail.get('signal'))}"
        if "alert" in detail:
            words += f" ({detail['alert']}) to {target_name(detail['to'])}"
        if who := detail.get("by") or detail.get("node"):
            words += f" by {who}"
        if reason := self.reason:
            words += f": {reason}"
        words = with_local_times(words, self.at)
        if changes := detail.get("changes"):
            words += ": " + ", ".join(self._change(name, *both) for name, both in changes.items())
        return f"{self.job}: {words}" if self.job else words

    def _change(self, name: str, *values: object) -> str:
        if name in TIME_OPTIONS:
            values = tuple(each and with_local_times(str(each), self.at) for each in values)
        old, new = ("unset" if each is None else quoted(each) for each in values)
        return f"{name} {old} -> {new}"


def target_name(target: str) -> str:
    """An alert's target is recorded as a masked URL, or as the flag of a hook."""
    return flag(target[2:]) if target.startswith("--") else target


def ending(exit_code: int | None, signal_number: int | None) -> str:
    if signal_number is None:
        return "" if exit_code is None else f"exit {exit_code}"
    try:
        return signal.Signals(signal_number).name
    except ValueError:
        return f"signal {signal_number}"
