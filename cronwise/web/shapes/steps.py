"""Laying out the steps of one instance of a flow on a time axis."""

from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.run import Run
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND
from cronwise.core.time.instants import in_zone
from cronwise.core.time.names import short_day
from cronwise.core.time.zones import load_zone, offset_at
from cronwise.operations.insight.graphs import Node, node_of
from cronwise.operations.runs.instances import Instance

_MOST_INTERVALS = 4  # More labels than this would not fit on a phone.
_INTERVALS = [
    *(count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 5, 10, 15, 30)),
    *(count * HOUR for count in (1, 2, 3, 6, 12)),
    *(2**power * DAY for power in range(22)),
]
_LEAST_WIDTH = 0.8


class Span(NamedTuple):
    x: float  # In percent.
    width: float


class Step(NamedTuple):
    node: Node
    waiting: Span | None
    running: Span | None


class Steps(NamedTuple):
    steps: list[Step]
    start: int | None  # Of the axis, which there is only if a run has waited or started.
    ticks: list[tuple[float, str]]


def lay_out_steps(jobs: list[Job], instance: Instance, now: int, zone: str) -> Steps:
    nodes = [node_of(job, instance) for job in jobs]
    times = [_times(node.run, now) if node.run else (None, None) for node in nodes]
    instants = [instant for pair in times for span in pair if span for instant in span]
    if not instants:
        return Steps([Step(node, None, None) for node in nodes], None, [])
    ticks = _ticks(min(instants), max(instants), zone)

    def place(instant: int) -> float:
        return round(100 * (instant - ticks[0]) / (ticks[-1] - ticks[0]), 2)

    def span(ends: tuple[int, int] | None, least: float) -> Span | None:
        if ends is None:
            return None
        x = min(place(ends[0]), 100 - least)
        return Span(x, round(max(least, place(ends[1]) - x), 2))

    steps = [
        Step(node, span(waiting, 0), span(running, _LEAST_WIDTH))
        for node, (waiting, running) in zip(nodes, times, strict=True)
    ]
    return Steps(steps, ticks[0], [(place(at), _label(at, ticks.step, zone)) for at in ticks])


def _times(run: Run, now: int) -> tuple[tuple[int, int] | None, tuple[int, int] | None]:
    """From when to when it waited, and ran."""
    waited, end = run.waited(now), run.finished_at or now
    waiting = (run.due_at, run.due_at + waited) if waited and run.due_at else None
    return waiting, None if run.started_at is None else (run.started_at, max(run.started_at, end))


def _ticks(first: int, last: int, zone: str) -> range:
    """Round times on the zone's clock, from no later than `first` to after `last`."""
    wall = first + offset_at(first, load_zone(zone))
    choices = (range(first - wall % each, last + each + 1, each) for each in _INTERVALS)
    return next(ticks for ticks in choices if len(ticks) <= _MOST_INTERVALS + 1)


def _label(instant: int, interval: int, zone: str) -> str:
    if interval >= DAY:  # Noon is on the right day even after a change of the clocks.
        return short_day(in_zone(instant + DAY // 2, load_zone(zone)))
    return f"{in_zone(instant, load_zone(zone)):{'%H:%M:%S' if interval < MINUTE else '%H:%M'}}"
