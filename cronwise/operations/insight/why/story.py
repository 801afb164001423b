"""The explanation that `why` builds, with helpers for its common parts."""

from typing import Any

from cronwise.core.audience import page_zone, worded
from cronwise.core.jobs.job import Job
from cronwise.core.model.events import Event
from cronwise.core.model.run import Run
from cronwise.core.time.display import short_time
from cronwise.core.time.durations import DAY, MINUTE, SECOND
from cronwise.core.time.instants import format_optional, in_zone, parse_instant
from cronwise.core.time.zones import load_zone
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction
from cronwise.operations.insight.health import scheduler_health
from cronwise.operations.insight.reports import run_to_json

NOTICEABLE = SECOND  # Shorter waits are not mentioned.


class Story:
    def __init__(self, space: Workspace, job: Job) -> None:
        self.space, self.job, self.now = space, job, space.clock()
        self.health = scheduler_health(space)
        self.has_daemon = self.health.daemon is not None
        self.job_events = space.store.events.about(job.id)
        self.redaction, self.zone = Redaction(space), page_zone() or space.zone_of(job)
        self.slot: int | None = None
        self.runs: list[Run] = []
        self.sentences: list[str] = []
        self.causes: list[str] = []  # A stable word for each cause, for scripts.
        self.flow_status: str | None = None

    def say(self, sentence: str, *causes: str) -> None:
        sentence = f"{sentence[0].upper()}{sentence[1:].rstrip('.')}."
        if sentence not in self.sentences:
            self.sentences.append(sentence)
        self.note_cause(*causes)

    def advise(self, terminal: str, page: str = "") -> None:
        """Say what to do next. A page often needs no words for that, as it has a button."""
        if advice := worded(terminal, page):
            self.say(advice)

    def note_cause(self, *causes: str) -> None:
        self.causes += [cause for cause in causes if cause not in self.causes]

    def reason(self, run: Run) -> str | None:
        return self.redaction.run(run).reason

    def to_json(self) -> dict[str, Any]:
        return {
            "job": self.job.name,
            "scheduled_at": format_optional(self.slot),
            "causes": self.causes,
            "flow_status": self.flow_status,
            "story": " ".join(self.sentences),
            "runs": [run_to_json(self.redaction.run(run)) for run in self.runs],
        }

    def time(self, instant: int, with_day: bool = True) -> str:
        """Format a time, with seconds only near the slot, and with the day unless it is today."""
        zone = load_zone(self.zone)
        local, today = in_zone(instant, zone), in_zone(self.now, zone).date()
        is_near = abs(instant - (self.slot or self.now)) < 10 * MINUTE
        seconds = is_near and local.second > 0
        if local.date() == today or not with_day:
            return local.time().isoformat("seconds" if seconds else "minutes")
        return short_time(instant, self.zone, self.now, seconds)

    def span(self, start: int, end: int) -> str:
        if end - start < DAY:
            return f"{self.time(start, with_day=False)}-{self.time(end, with_day=False)}"
        return f"from {self.time(start)} to {self.time(end)}"

    def last_event(self, kind: str, before: int) -> Event | None:
        found = [each for each in self.job_events if each.kind == kind and each.at <= before]
        return found[-1] if found else None

    def who_stopped_it(self, state: str, before: int) -> None:
        """Say who paused or cancelled the job. `state` is `paused` or `cancelled`."""
        words = f"the job was {state}"
        if event := self.last_event(f"job.{state}", before):
            words += f" by {event.detail.get('by')} at {self.time(event.at)}"
            if until := event.detail.get("until"):
                words += f", until {self.time(parse_instant(until))}"
        self.say(words, state)
