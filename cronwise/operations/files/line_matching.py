"""Finding the job that each line of a crontab stood for, since lines have no names."""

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
    """Each entry's job: of the very same line if there is one, else of the same command.

    Input that is `maybe_unrelated` must share a whole line before a command alone counts.
    """
    paired: list[Job | None] = [None] * len(entries)
    by_claim = sorted(own, key=lambda job: (job.state not in LIVE, job.pruned_from is not None))
    spare = {job.id: job for job in by_claim}
    specs = {job.id: spec for job in own if (spec := as_applied(job))}
    keys: list[Callable[[JobSpec], Hashable]] = [_whole_key, line_key, _command_key]
    for key in keys:
        if key is _command_key and maybe_unrelated and not any(paired):
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for job_id in (each for each in spare if each in specs):
            waiting[key(specs[job_id])].append(job_id)
        for index, entry in enumerate(entries if waiting else []):
            if paired[index] is None and (ids := waiting.get(key(entry.spec))):
                paired[index] = spare.pop(ids.popleft())
    # anacron's jobs do have names. Two events can have the same.
    by_name = {job.name: job for job in spare.values() if UID_VARIABLE not in job.definition}
    return [
        job or (by_name.pop(as_name(entry.name), None) if entry.name else None)
        for entry, job in zip(entries, paired, strict=True)
    ]


def merge(applied: JobSpec, by_hand: JobSpec, in_file: JobSpec) -> JobSpec:
    """What has changed in the file since it was `applied`, laid over the edits made by hand."""
    news = {key: value for key, value in vars(in_file).items() if value != getattr(applied, key)}
    if applied.timing != in_file.timing:
        news |= {key: getattr(in_file, key) for key in NO_SCHEDULE}
    if "command" in news:
        news["flow"] = None
    changed = {name for name, _ in applied.env.items() ^ in_file.env.items()}
    kept = {name: value for name, value in by_hand.env.items() if name not in changed}
    news["env"] = kept | {name: value for name, value in in_file.env.items() if name in changed}
    return keep_exceptions(applied, by_hand, by_hand.but(**news))


def keep_exceptions(applied: JobSpec | None, by_hand: JobSpec, new: JobSpec) -> JobSpec:
    """What was skipped or moved by hand stays so, unless the file speaks of that occurrence."""
    if by_hand.timing != new.timing or not (by_hand.skip or by_hand.move):
        return new
    said = {item.partition("=")[0] for item in (*new.skip, *new.move)}
    earlier = {*applied.skip, *applied.move} if applied else set()
    kept = {
        key: [
            e for e in getattr(by_hand, key) if e not in earlier and e.partition("=")[0] not in said
        ]
        for key in ("skip", "move")
    }
    return new.but(**{key: sorted(getattr(new, key) + items) for key, items in kept.items()})
