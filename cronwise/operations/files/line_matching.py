"""Matching the lines of a crontab to existing jobs, since lines have no names."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable

from cronwise.core.jobs.job import LIVE, Job
from cronwise.core.jobs.spec import NO_SCHEDULE, JobSpec, decode_spec
from cronwise.formats.ics_jobs import UID_VARIABLE
from cronwise.formats.naming import as_name
from cronwise.formats.parsed import Entry


def as_applied(job: Job) -> JobSpec | None:
    """The job as its file last gave it, before any edit by hand. None if that is unreadable."""
    try:
        return decode_spec(job.applied or job.definition)
    except ValueError:
        return None


def line_key(spec: JobSpec) -> Hashable:
    return spec.env.get(UID_VARIABLE), spec.cron, spec.every, spec.stdin, _command_key(spec)


def _command_key(spec: JobSpec) -> Hashable:
    """An event of a calendar is known by its UID instead."""
    return spec.env.get(UID_VARIABLE) or (spec.command.strip(), spec.user)


def _whole_key(spec: JobSpec) -> Hashable:
    return line_key(spec), tuple(spec.env.items())


def pair_up(entries: list[Entry], own: list[Job], maybe_unrelated: bool) -> list[Job | None]:
    """Each entry's job: one with an identical line if there is one, or else one with the same
    command.

    If the input is `maybe_unrelated`, at least one whole line must match before commands count.
    """
    paired: list[Job | None] = [None] * len(entries)
    by_preference = sorted(
        own, key=lambda job: (job.state not in LIVE, job.pruned_from is not None)
    )
    unmatched = {job.id: job for job in by_preference}
    specs = {job.id: spec for job in own if (spec := as_applied(job))}
    keys: list[Callable[[JobSpec], Hashable]] = [_whole_key, line_key, _command_key]
    for key in keys:
        if key is _command_key and maybe_unrelated and not any(paired):
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for job_id in (each for each in unmatched if each in specs):
            waiting[key(specs[job_id])].append(job_id)
        for index, entry in enumerate(entries if waiting else []):
            if paired[index] is None and (ids := waiting.get(key(entry.spec))):
                paired[index] = unmatched.pop(ids.popleft())
    # anacron jobs can be matched by name. Calendar events cannot, as two may share a name.
    by_name = {job.name: job for job in unmatched.values() if UID_VARIABLE not in job.definition}
    return [
        job or (by_name.pop(as_name(entry.name), None) if entry.name else None)
        for entry, job in zip(entries, paired, strict=True)
    ]


def merge(applied: JobSpec, by_hand: JobSpec, in_file: JobSpec) -> JobSpec:
    """Apply the changes made in the file since `applied` on top of the edits made by hand."""
    changes = {key: value for key, value in vars(in_file).items() if value != getattr(applied, key)}
    if applied.timing != in_file.timing:
        changes |= {key: getattr(in_file, key) for key in NO_SCHEDULE}
    if "command" in changes:
        changes["flow"] = None
    changed = {name for name, _ in applied.env.items() ^ in_file.env.items()}
    kept = {name: value for name, value in by_hand.env.items() if name not in changed}
    changes["env"] = kept | {name: value for name, value in in_file.env.items() if name in changed}
    return keep_exceptions(applied, by_hand, by_hand.but(**changes))


def keep_exceptions(applied: JobSpec | None, by_hand: JobSpec, new: JobSpec) -> JobSpec:
    """Keep the skips and moves made by hand, unless the file changes the same occurrence."""
    if by_hand.timing != new.timing or not (by_hand.skip or by_hand.move):
        return new
    in_file = {item.partition("=")[0] for item in (*new.skip, *new.move)}
    earlier = {*applied.skip, *applied.move} if applied else set()
    kept = {
        key: [
            e
            for e in getattr(by_hand, key)
            if e not in earlier and e.partition("=")[0] not in in_file
        ]
        for key in ("skip", "move")
    }
    return new.but(**{key: sorted(getattr(new, key) + items) for key, items in kept.items()})
