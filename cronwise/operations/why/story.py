"""A story as it is being told, and the parts that any story may need."""

from cronwise.core.calendar_names import MONTHS
from cronwise.core.durations import DAY, MINUTE, SECOND
from cronwise.core.events import Event
from cronwise.core.instants import in_zone, parse_instant
from cronwise.core.job import Job
from cronwise.core.run import Run
from cronwise.core.zones import load_zone
from cronwise.host.presence import daemon_info
from cronwise.operations.workspace import Workspace

NOTICEABLE = SECOND  # A shorter wait is not worth a word.
_RECORDED_WITHIN = 2 * SECOND  # The daemon starts what is late before it notes why.


class Story:
    def __init__(self, space: Workspace, job: Job) -> None:
        self.space, self.job, self.now = space, job, space.clock()
        self.has_daemon = daemon_info(space.home) is not None
        self.job_events = space.store.events.about(job.id)
        self.slot: int | None = None
        self.runs: list[Run] = []
        self.sentences: list[str] = []
        self.causes: list[str] = []  # A word for each, for scripts.

    def say(self, sentence: str, cause: str | None = None) -> None:
        sentence = f"{sentence[0].upper()}{sentence[1:].rstrip('.')}."
        if sentence not in self.sentences:
            self.sentences.append(sentence)
        if cause and cause not in self.causes:
            self.causes.append(cause)

    def time(self, instant: int, with_day: bool = True) -> str:
        """With seconds only near the slot, and with the day only if that is not today."""
        zone = load_zone(self.job.zone)
        local, today = in_zone(instant, zone), in_zone(self.now, zone).date()
        is_near = abs(instant - (self.slot or self.now)) < 10 * MINUTE
        clock = local.time().isoformat("seconds" if is_near and local.second else "minutes")
        if local.date() == today or not with_day:
            return clock
        year = "" if local.year == today.year else f" {local.year}"
        return f"{clock} on {local.day} {MONTHS[local.month - 1][:3]}{year}"

    def span(self, start: int, end: int) -> str:
        if end - start < DAY:
            return f"{self.time(start, with_day=False)}-{self.time(end, with_day=False)}"
        return f"from {self.time(start)} to {self.time(end)}"

    def last_event(self, kind: str, before: int) -> Event | None:
        found = [each for each in self.job_events if each.kind == kind and each.at <= before]
        return found[-1] if found else None

    def who_stopped_it(self, state: str, before: int) -> None:
        """`state` is `paused` or `cancelled`."""
        words = f"the job was {state}"
        if event := self.last_event(f"job.{state}", before):
            words += f" by {event.detail.get('by')} at {self.time(event.at)}"
            if until := event.detail.get("until"):
                words += f", until {self.time(parse_instant(until))}"
        self.say(words, state)

    def outages(self, start: int, end: int | None) -> bool:
        """Whatever kept the daemon from its work meanwhile. No `end` means up to now."""
        told, daemon = len(self.sentences), None
        for event in self.space.store.events.about(None):
            since = parse_instant(event.detail["since"]) if "since" in event.detail else start
            if start < event.at <= (end or self.now) + _RECORDED_WITHIN:
                self._outage(event, since, daemon)
            daemon = event if event.kind in ("daemon.started", "daemon.stopped") else daemon
        if end is None and not self.has_daemon:
            stopped = daemon and daemon.kind == "daemon.stopped" and self.time(daemon.at)
            words = f"it was stopped at {stopped}" if stopped else "it died, or the machine stopped"
            words = words if daemon else "none has run yet"
            self.say(f"no daemon is running: {words}", "daemon_down")
        return len(self.sentences) > told

    def _outage(self, event: Event, since: int, daemon: Event | None) -> None:
        if event.kind == "machine.woke":
            self.say(f"the machine was asleep {self.span(since, event.at)}", "asleep")
        elif event.kind == "clock.stepped" and since < event.at:
            self.say(f"the clock jumped {event.detail.get('reason')}", "clock_jumped")
        elif event.kind == "daemon.was_held_up":
            reason = event.detail.get("reason", "").partition(". ")[0]
            self.say(f"the daemon was held up {self.span(since, event.at)}: {reason}", "held_up")
        elif event.kind == "daemon.started":
            words = f"no daemon was running until {self.time(event.at)}"
            if daemon and daemon.kind == "daemon.stopped":
                words = f"the daemon was not running {self.span(daemon.at, event.at)}"
            elif daemon:
                words += ": the one before had died, or the machine had stopped"
            self.say(words, "daemon_down")
