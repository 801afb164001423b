"""A digest as plain text, which suits both a terminal and a message."""

from collections.abc import Iterator

from cronwise.core.model.cause import ending_in_words
from cronwise.core.model.run import Status
from cronwise.core.text import counted, listed, printable
from cronwise.core.time.display import short_time
from cronwise.core.time.durations import rough_duration
from cronwise.operations.insight import phrases
from cronwise.operations.insight.digest import Digest, Overdue, Slow, Trouble

_SHOWN = 20  # Lines in each section. The JSON has all.
_LONGEST_LINE = 200


def headline(digest: Digest) -> str:
    kinds = {
        "failed": len(digest.failed),
        "missed runs": len(digest.missed),
        "fell overdue": len(digest.overdue),
    }
    parts = ["the scheduler is not working"] if digest.problems else []
    parts += [f"{counted(count, 'job')} {words}" for words, count in kinds.items() if count]
    return listed(parts) or "all is well"


def sections(digest: Digest, zone: str) -> Iterator[tuple[str, list[str]]]:
    """The title and lines of each section that has something to say."""

    def time(instant: int) -> str:
        return short_time(instant, zone, digest.until, seconds=False)

    def failed(each: Trouble) -> str:
        run, times = each.last, f" {each.times:,} times, last" if each.times > 1 else ""
        how = phrases.remarks(run, with_trigger=False)
        after = f"See `cronwise why {run.job}`."
        if run.is_dead_letter and (run.root or run.origin.names_slot) and each.has_recovered:
            after = f"It has succeeded since, but not for the slot {time(run.slot)}."
        elif each.has_recovered:
            after = "It has succeeded since."
        ended = f"{ending_in_words(run.status)}{times} at {time(run.finished_at or run.slot)}"
        return f"{run.job} {ended}{how and f' ({how})'}. {after}"

    def missed(each: Trouble) -> str:
        run, slots = each.last, counted(each.times, "slot")
        return f"{run.job} missed {slots}, last at {time(run.last_slot)}: {run.reason}."

    def overdue(each: Overdue) -> str:
        if each.kind == "no_success":
            return f"{each.job} has had no success for {rough_duration(digest.until - each.since)}."
        return f"{each.job} was due at {time(each.since)}, and has not started."

    def slow(each: Slow) -> str:
        verb = "has been running for" if each.run.status == Status.RUNNING else "took"
        lengths = f"{rough_duration(each.took)}, where {rough_duration(each.usual)} is usual"
        return f"{each.run.job} {verb} {lengths} (run {each.run.id})."

    statuses = [f"{n:,} {status.replace('_', ' ')}" for status, n in digest.statuses.most_common()]
    found = {
        f"Runs since {time(digest.since)}": [f"{listed(statuses) or 'None ended'}."],
        "Scheduler": [str(symptom.problem) for symptom in digest.problems],
        "Failed": list(map(failed, digest.failed)),
        "Missed": list(map(missed, digest.missed)),
        "Overdue": list(map(overdue, digest.overdue)),
        "Slow": list(map(slow, digest.slow)),
        "Changed": [f"{time(each.at)} {_brief(each.sentence())}" for each in digest.changed[::-1]],
    }
    for title, lines in found.items():
        if lines:
            more = [f"And {len(lines) - _SHOWN:,} more."] if len(lines) > _SHOWN else []
            yield title, [*map(printable, lines[:_SHOWN]), *more]


def _brief(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 3]}..."
