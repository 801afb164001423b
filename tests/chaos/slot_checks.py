"""Every slot is accounted for once: by its job, by the jobs after it, and by a backfill."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from chaos.evidence import grouped, instant, most_at_once
from chaos.jobs import GRAIN


class _SlotRange(NamedTuple):
    first: int
    last: int
    count: int


def _slot_ranges(evidence):
    """By job, then origin."""
    runs = [run for run in evidence.runs if run["attempt"] == 1]
    runs = [run for run in runs if evidence.in_right_year(run["scheduled_at"])]
    found = {}
    for (name, origin), rows in grouped(runs, lambda run: (run["job"], run["origin"])).items():
        found.setdefault(name, {})[origin] = sorted(
            _SlotRange(
                instant(row["scheduled_at"]), instant(row["last_scheduled_at"]), row["count"]
            )
            for row in rows
        )
    return found


def slot_not_accounted_once(evidence):
    ranges = _slot_ranges(evidence)
    for job in evidence.jobs:
        by_origin = ranges.pop(job.name, {}).items()
        own = [row for origin, rows in by_origin if origin.startswith("schedule") for row in rows]
        if job.is_one_time and [row.count for row in own] != [1]:
            yield f"the one-time {job.name} has the rows {own}"
        if not job.grids:
            continue
        for grid in job.grids:
            on_grid = sorted(row for row in own if row.first % GRAIN == grid.remainder)
            yield from (f"{job.name}: {problem}" for problem in _gaps_and_doubles(grid, on_grid))
        remainders = {grid.remainder for grid in job.grids}
        if unexpected := [row.first for row in own if row.first % GRAIN not in remainders]:
            yield f"{job.name}: {unexpected[:3]} are slots of a schedule that was refused"
    for name in ranges:
        yield f"{name} has runs, though adding it failed"


def _gaps_and_doubles(grid, ranges):
    expected = grid.after(grid.opened.latest)  # The first slot that must have a row.
    allowed = grid.after(grid.opened.earliest)  # The first that may.
    for first, _, count in ranges:
        if first < allowed or grid.after(first - 1) != first:
            yield f"slot {first} has a row too many"
        if first > expected:
            yield f"slot {expected} has no row, up to {first}"
        expected = allowed = max(allowed, first + count * grid.interval)
    if expected <= grid.closed.earliest:
        yield f"slot {expected} has no row, nor any after it"
    if ranges and allowed - grid.interval > grid.closed.latest:
        yield f"slot {allowed - grid.interval} has a row, but never came"


class _Slots:
    """The slots that a root has rows for, kept as ranges because there are too many to list."""

    def __init__(self, ranges):
        self._rows = ranges
        self._before = [0, *accumulate(row.count for row in ranges)]

    def between(self, first, last):
        return self._up_to(last) - self._up_to(first - 1)

    def _up_to(self, moment):
        index = bisect_right(self._rows, moment, key=lambda row: row.first) - 1
        if index < 0 or moment >= self._rows[index].last:
            return self._before[index + 1]
        first, last, count = self._rows[index]
        return self._before[index] + 1 + (moment - first) * (count - 1) // (last - first)

    def match(self, row):
        ends_are_slots = self.between(row.first, row.first) and self.between(row.last, row.last)
        return ends_are_slots and self.between(row.first, row.last) == row.count


def slot_not_passed_on_once(evidence):
    jobs, ranges = {job.name: job for job in evidence.jobs}, _slot_ranges(evidence)

    def roots_of(name):
        return {root for upstream in jobs[name].edges for root in roots_of(upstream)} or {name}

    for name in (job.name for job in evidence.jobs if job.edges):
        own, *roots = (ranges.get(each, {}) for each in (name, *roots_of(name)))
        for origin in sorted(set(own).union(*roots)):
            slots = [_Slots(root.get(origin, [])) for root in roots]
            for problem in _against_roots(own.get(origin, []), slots):
                yield f"{name}, in {origin}: {problem}"


def _against_roots(rows, roots):
    """After two roots, a row counts the slots of one, and stands for the other's between them."""
    reached, open_rows = 0, []
    for row in [*rows, None]:
        first = row.first if row else 2**62
        if (left_out := max(root.between(reached + 1, first - 1) for root in roots)) > 0:
            yield f"{left_out} slots after {reached} have no row"
        if row is None:
            return
        if not any(root.match(row) for root in roots):
            yield f"{row} does not match the slots of a root"
        open_rows = [other for other in open_rows if other.last >= first]
        for other in open_rows:
            if any(root.match(other) and root.between(first, first) for root in roots):
                yield f"slot {first} is in both {other} and {row}"
        open_rows.append(row)
        reached = max(reached, row.last)


def backfill_went_wrong(evidence):
    """The commands for one job came one after the other, so their order pairs them up."""
    asked = grouped(evidence.backfills_asked, lambda backfill: backfill.job)
    stored = grouped(sorted(evidence.backfills, key=lambda row: row["id"]), lambda row: row["job"])
    runs = grouped(evidence.runs, lambda run: run["backfill"])
    marks = grouped(evidence.marks, lambda mark: mark.origin.partition("/")[0])
    for name in sorted({*asked, *stored}):
        if len(asked[name]) != len(stored[name]):
            yield f"{name} has {len(stored[name])} backfills, not {len(asked[name])}"
            continue
        for request, row in zip(asked[name], stored[name], strict=True):
            problems = _of_backfill(request, row, runs[row["id"]], marks[f"backfill.{row['id']}"])
            yield from (f"backfill {row['id']} of {name} {problem}" for problem in problems)


def _of_backfill(request, row, runs, marks):
    was_cancelled = request.may_be_cancelled and row["state"] == "cancelled"
    if not row["finished_at"] or (row["state"] != "done" and not was_cancelled):
        yield f"has not ended as it should: {row}"
    firsts = [run for run in runs if run["job"] == request.job and run["attempt"] == 1]
    slots = [instant(run["scheduled_at"]) for run in sorted(firsts, key=lambda run: run["id"])]
    if slots != (request.slots[: len(slots)] if was_cancelled else request.slots):
        yield f"has rows for {slots}, not {request.slots}"
    starts = Counter(mark.run for mark in marks if mark.kind == "start")
    excused = ("lost", "cancelled") if request.may_be_cancelled else ("lost",)
    for run in firsts:
        if starts[run["id"]] != 1 and run["status"] not in excused:
            yield f"started run {run['id']} {starts[run['id']]} times, which is {run['status']}"
    ended = row["succeeded"] + row["failed"] + row["skipped"]
    if (row["total"], ended) != (len(request.slots), len(slots)):
        yield f"ran {len(slots)} of {len(request.slots)} slots, but counts {row}"
    if (most := most_at_once(marks, of=lambda mark: mark.scheduled_at)) > request.parallel:
        yield f"had {most} slots under way, not {request.parallel}"
