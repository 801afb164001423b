"""Matching the lines of a crontab to existing jobs, since lines have no names."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.jobs.spec import NO_SCHEDULE, OPTIONS, JobSpec, decode_spec
from cronwise.core.text import listed, quoted
from cronwise.formats.cron_supercronic import as_cron
from cronwise.formats.ics_jobs import UID_VARIABLE
from cronwise.formats.naming import as_name
from cronwise.formats.parsed import Entry
from cronwise.operations.files.changed_lines import ChangedLines
from cronwise.operations.files.line_likeness import Likeness


def as_applied(job: Job) -> JobSpec | None:
    """The job as its file last gave it, before any edit by hand. None if that is unreadable."""
    try:
        return decode_spec(job.applied or job.definition)
    except ValueError:
        return None


def line_key(spec: JobSpec) -> Hashable:
    return (
        spec.env.get(UID_VARIABLE),
        spec.cron or spec.on_calendar,
        spec.every,
        spec.stdin,
        _command_key(spec),
    )


def _command_key(spec: JobSpec) -> Hashable:
    """An event of a calendar is known by its UID instead."""
    return spec.env.get(UID_VARIABLE) or (spec.command.strip(), spec.user)


def _whole_key(spec: JobSpec) -> Hashable:
    return line_key(spec), tuple(spec.env.items())


def _respelled_key(spec: JobSpec) -> Hashable:
    """An earlier cronwise stored supercronic's schedules as they were written."""
    return line_key(spec.but(cron=" ".join(as_cron(spec.cron.split()))) if spec.cron else spec)


def _commented_key(spec: JobSpec) -> Hashable:
    return _command_key(spec), spec.description


def pair_up(entries: list[Entry], own: list[Job], maybe_unrelated: bool) -> list[Job | None]:
    """Each entry's job: one with an identical line if there is one, or else one with the same
    command, or else the only one whose command is much the same.

    If the input is `maybe_unrelated`, at least one whole line must match before commands count.
    """
    if not own:
        return [None] * len(entries)
    pairing = _Pairing(entries, own)
    # This comes first, so that a rollback does not bring back a job that an old release once had.
    pairing.by_release(lambda job: job.state in LIVE, only_changed=True)
    for key in (_whole_key, line_key, _respelled_key):
        pairing.by_key(key)
    is_same_file = not maybe_unrelated or any(pairing.paired)
    if is_same_file:
        pairing.by_key(_commented_key)
        pairing.by_key(_command_key)
    pairing.by_name()
    if is_same_file:
        pairing.by_likeness()
        pairing.by_release(lambda job: True)  # For a deploy that first removes the crontab.
    return pairing.paired


class _Pairing:
    def __init__(self, entries: list[Entry], own: list[Job]) -> None:
        self.paired: list[Job | None] = [None] * len(entries)
        by_preference = sorted(
            own, key=lambda job: (job.state not in LIVE, job.pruned_from is not None)
        )
        self._entries, self._unmatched = entries, {job.id: job for job in by_preference}
        self._specs = {job.id: spec for job in own if (spec := as_applied(job))}

    def by_key(self, key: Callable[[JobSpec], Hashable]) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for job_id in (each for each in self._unmatched if each in self._specs):
            waiting[key(self._specs[job_id])].append(job_id)
        for index, entry in self._open() if waiting else []:
            if ids := waiting.get(key(entry.spec)):
                self._take({index: ids.popleft()})

    def by_name(self) -> None:
        """anacron jobs can be matched by name. Calendar events cannot, as two may share a name."""
        jobs = self._unmatched.values()
        ids = {job.name: job.id for job in jobs if UID_VARIABLE not in job.definition}
        for index, entry in self._open():
            if entry.name and as_name(entry.name) in ids:
                self._take({index: ids.pop(as_name(entry.name))})

    def by_release(self, is_wanted: Callable[[Job], bool], only_changed: bool = False) -> None:
        old, new = self._old_lines(is_wanted), self._new_lines()
        if only_changed:
            same = {line.command for line in old.values()} & {n.command for n in new.values()}
            old, new = (
                {number: line for number, line in lines.items() if line.command not in same}
                for lines in (old, new)
            )
        self._take(ChangedLines(old, new).by_release())

    def by_likeness(self) -> None:
        old, new = self._old_lines(lambda job: job.pruned_from is None), self._new_lines()
        if old and new:
            both = zip(self._entries, self.paired, strict=True)
            settled = (Likeness(entry.spec) for entry, job in both if job)
            headings = {Likeness(spec).heading for spec in self._specs.values() if spec.description}
            self._take(ChangedLines(old, new).by_likeness(settled, headings))

    def _open(self) -> Iterator[tuple[int, Entry]]:
        return (each for each in enumerate(self._entries) if self.paired[each[0]] is None)

    def _old_lines(self, is_wanted: Callable[[Job], bool]) -> dict[int, Likeness]:
        return {
            job.id: Likeness(spec)
            for job in self._unmatched.values()
            if is_wanted(job) and (spec := self._specs.get(job.id)) and UID_VARIABLE not in spec.env
        }

    def _new_lines(self) -> dict[int, Likeness]:
        """Only a line without a name or a UID needs to be recognised by its command."""
        return {
            index: Likeness(entry.spec, entry.heading)
            for index, entry in self._open()
            if not entry.name and UID_VARIABLE not in entry.spec.env
        }

    def _take(self, pairs: dict[int, int]) -> None:
        for index, job_id in pairs.items():
            self.paired[index] = self._unmatched.pop(job_id)


def losses(own: list[Job], paired: list[Job | None]) -> Iterator[str]:
    """What was set by hand on each job that has no line now, if another line may replace it."""
    if all(job and job.pruned_from is None for job in paired):
        return
    kept = {job.id for job in paired if job}
    for job in own:
        if job.id not in kept and job.state in LIVE and (lost := _set_by_hand(job)):
            yield (
                f"job {quoted(job.name)} has no line that is clearly its own, so no new job gets "
                f"its {listed([*lost, 'history'])}. If a line replaces it, set up that job again."
            )


def _set_by_hand(job: Job) -> list[str]:
    """Only the names of options, since a value may hold a password."""
    found = ["pause"] * (job.state == State.PAUSED) + ["name"] * (job.applied_name is not None)
    if job.applied and (applied := as_applied(job)) and (spec := job.spec_if_readable()):
        edited = _changed_options(applied, spec)
        found += ["command" if key == "command" else OPTIONS[key].flag for key in edited]
    return found


def _changed_options(old: JobSpec, new: JobSpec) -> dict[str, Any]:
    return {key: value for key, value in new.all_options().items() if value != getattr(old, key)}


def merge(applied: JobSpec, by_hand: JobSpec, in_file: JobSpec) -> JobSpec:
    """Apply the changes made in the file since `applied` on top of the edits made by hand."""
    changes = _changed_options(applied, in_file)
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
