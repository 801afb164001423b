"""The periods in which no daemon could start anything, read from the events without a job."""

from collections.abc import Iterator
from typing import NamedTuple

from cronwise.core.model.events import Event
from cronwise.core.model.health import Fault
from cronwise.core.time.durations import MINUTE, SECOND, rough_duration
from cronwise.core.time.instants import parse_instant
from cronwise.host.scopes import Stopping
from cronwise.operations.insight.why.story import Story

_RECORDED_WITHIN = 2 * SECOND  # The daemon starts what is late before it notes why.
_BOOTS_WITHIN = MINUTE


class Outage(NamedTuple):
    since: int | None  # A daemon that dies cannot say when.
    until: int | None  # None if the outage continues.
    words: str
    causes: tuple[str, ...] = ("daemon_down",)


def tell_outages(story: Story, start: int, end: int, least: int = 0) -> int | None:
    """Describe the outages that ended in this period.

    Return their total length within it, or None if there were none.
    """
    lengths = []
    for since, until, words, causes in _outages(story):
        if until is not None and start < until <= end + _RECORDED_WITHIN:
            length = min(until, end) - max(since or start, start)
            if length >= least:
                story.say(words, *causes)
                lengths.append(length)
    return sum(lengths) if lengths else None


def tell_outage_at(story: Story, instant: int) -> bool:
    for since, until, words, causes in _outages(story):
        if (until is None or until > instant) and (since is None or since <= instant):
            story.say(words, *causes)
            return True
    return False


def tell_present_outage(story: Story) -> bool:
    """Say what keeps every run from starting now, if anything does."""
    if tell_outage_at(story, story.now):
        return True
    if story.health.is_scheduling:
        return False
    fault, problem = story.health.symptoms[0]
    story.say(problem.message, "daemon_down" if fault == Fault.STOPPING else "held_up")
    return True


def _outages(story: Story) -> Iterator[Outage]:
    has_run, stopped_at, during = False, None, None
    for event in story.space.store.events.about(None):
        if "since" in event.detail:
            yield from _gap(story, event, parse_instant(event.detail["since"]))
        elif event.kind in ("daemon.stopping", "daemon.stopped"):
            stopped_at, during = stopped_at or event.at, event.detail.get("during")
        elif event.kind == "daemon.started" and stopped_at and during:
            yield from _stopped_by_systemd(story, stopped_at, during, event)
            stopped_at = during = None
        elif event.kind == "daemon.started":
            words = f"no daemon was running until {story.time(event.at)}"
            if stopped_at:
                words = f"the daemon was not running {story.span(stopped_at, event.at)}"
            elif has_run:
                words += ": the one before had died, or the machine had stopped"
            yield Outage(stopped_at, event.at, words)
            has_run, stopped_at = True, None
    # In a cluster, another daemon may have gone on after one said that it was stopping.
    if stopped_at and (story.space.deployment.is_local or not story.health.is_scheduling):
        words = f"no daemon is running: it was stopped at {story.time(stopped_at)}"
        words += f", during a {during}" if during else ""
        if story.has_daemon:
            length = rough_duration(max(0, story.now - stopped_at))
            words = f"the daemon has been stopping for {length}, and starts nothing more"
        yield Outage(min(stopped_at, story.now), None, words)
    elif not story.has_daemon:
        words = "it died, or the machine stopped" if has_run else "none has run yet"
        yield Outage(None, None, f"no daemon is running: {words}")


def _stopped_by_systemd(story: Story, since: int, during: str, start: Event) -> Iterator[Outage]:
    if during == Stopping.LOGOUT:
        words = f"the daemon was not running {story.span(since, start.at)}, after a logout"
        yield Outage(since, start.at, f"{words}: `cronwise doctor` says how to keep it running")
        return
    booted_at = parse_instant(start.detail["booted_at"]) if "booted_at" in start.detail else since
    booted_at = booted_at if since < booted_at < start.at else start.at
    words = f"the machine was off {story.span(since, booted_at)}"
    off_until = booted_at if booted_at < start.at - _BOOTS_WITHIN else start.at
    yield Outage(since, off_until, words, ("daemon_down", "machine_off"))
    if off_until < start.at:
        yield Outage(off_until, start.at, f"the daemon only started at {story.time(start.at)}")


def _gap(story: Story, event: Event, since: int) -> Iterator[Outage]:
    reason, span = event.reason, story.span(since, event.at)
    if event.kind == "machine.woke":
        yield Outage(since, event.at, f"the machine was asleep {span}", ("asleep",))
    elif event.kind == "clock.stepped" and since < event.at:
        yield Outage(since, event.at, f"the clock jumped {reason}", ("clock_jumped",))
    elif event.kind == "daemon.was_held_up":
        yield Outage(since, event.at, f"the daemon was held up {span}: {reason}", ("held_up",))
