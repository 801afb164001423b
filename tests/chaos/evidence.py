"""What the checks examine after a chaos run: the history, and what the jobs wrote."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from chaos.jobs import Backfill, Job

FAILURES = ("failed", "timed_out", "lost")
_TWENTY_YEARS = 20 * 365 * 86_400_000


class Mark(NamedTuple):
    """A line in a job's own file."""

    job: str
    kind: str
    key: str
    attempt: int
    run: int
    scheduled_at: str
    uptime: float
    given: dict[str, str]  # The values that it was passed.

    @property
    def origin(self):
        return self.key.split("-")[-2]


class Alert(NamedTuple):
    """A line that a hook wrote."""

    run: int
    count: int


@dataclass
class Evidence:
    jobs: list[Job]
    marks: list[Mark]
    alerts: list[Alert]
    runs: list[dict]  # From `cronwise runs --json`, each with its `runner` and `origin`.
    hung_runs: list[dict]  # Of the jobs in `hangs.py`, which the other checks leave out.
    backfills_asked: list[Backfill]
    backfills: list[dict]  # From `cronwise backfills --json`.
    dismissed: set[int]  # The runs that have a `run.dismissed` event.
    workers: int
    killed_runners: set[str]
    integrity: str
    ended_at: int

    def in_right_year(self, slot):
        """Runs that started while the year was wrong stay in the history. Other rows do not."""
        return instant(slot) < self.ended_at + _TWENTY_YEARS


def read_marks(folder):
    rows = ((path.name, *line.split()) for path in folder.iterdir() for line in _lines_of(path))
    return [
        Mark(job, kind, key, int(attempt), int(run), slot, float(uptime), _values(given))
        for job, kind, key, attempt, run, slot, uptime, *given in rows
    ]


def _values(words):
    return {key: value for key, value in (word.split("=") for word in words) if value}


def read_alerts(path):
    rows = [line.split() for line in _lines_of(path)]
    return [Alert(int(row[1]), int(row[2])) for row in rows if row[0] in FAILURES]


def _lines_of(path):
    return path.read_text().splitlines()


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def attempts_by_run(evidence):
    """By job, origin and slot. A trace would not do, as the runs of a flow share theirs."""
    in_order = sorted(evidence.runs, key=lambda run: run["id"])
    return grouped(in_order, lambda run: (run["job"], run["origin"], run["scheduled_at"]))


def most_at_once(marks, of=lambda mark: mark.run):
    """Runs that only touch, within the clock's 10 ms, are not counted together."""
    times = [[mark.uptime for mark in each] for each in grouped(marks, of).values()]
    spans = [(min(each), max(each)) for each in times if min(each) < max(each)]
    running = most = 0
    for _, change in sorted(edge for start, end in spans for edge in ((start, 1), (end, -1))):
        running += change
        most = max(most, running)
    return most


def instant(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)
