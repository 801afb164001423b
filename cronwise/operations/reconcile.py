"""Making the jobs that came from one source match what that source now says."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from cronwise.core.errors import NeverFires
from cronwise.core.job import LIVE, Job, State
from cronwise.core.spec import JobSpec, decode_spec
from cronwise.core.text import quoted
from cronwise.formats.naming import Namer, as_name, suggest_name
from cronwise.formats.parsed import Entry, Note, Parsed, Progress
from cronwise.operations.definitions import check_schedule, define_job, new_job, note_hand_edit
from cronwise.operations.states import cancel_job, pause_job, resume_job
from cronwise.operations.workspace import Workspace

JOB_FILE, IMPORTED, INSTALLED = "file:", "import:", "crontab:"
_MOST_COMPARED = 5000


class Action(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    UNCHANGED = "unchanged"


class Change(NamedTuple):
    action: Action
    job: Job
    line: int | None
    before: JobSpec | None = None
    state_before: str | None = None


@dataclass
class Report:
    warnings: list[Note]
    errors: list[Note]
    changes: list[Change] = field(default_factory=list)  # In the file's order.
    missing: list[Job] = field(default_factory=list)  # From this source, but no longer in it.
    pruned: bool = False


class Reconciler:
    """Use it within one transaction."""

    def __init__(self, space: Workspace, source: str, parsed: Parsed, now: int, progress: Progress):
        self._space = replace(space, system_zone=cache(space.system_zone))  # One for all jobs.
        self._source, self._now, self._progress = source, now, progress
        self._entries = parsed.entries
        self._own = space.store.jobs.from_source(source)
        self.report = Report(parsed.warnings, parsed.errors)

    def match_names(self) -> None:
        """For a job file, which is the truth about each job that it names."""
        own = {job.name: job for job in self._own}
        for entry in self._progress(self._entries, "Storing"):
            name = entry.name or ""
            job = own.get(name) or self._space.store.jobs.named(name)
            try:
                change = self._add(entry, name) if job is None else self._overwrite(job, entry)
                self.report.changes.append(self._set_paused(change, entry.paused))
            except NeverFires as error:
                if entry.as_of is None:
                    self.report.errors.append(Note(None, f"job {quoted(name)}: {error}"))
                else:  # A file in git outlives the one-time jobs in it.
                    self._warn(entry, name, f"was left out: {error}")

    def match_lines(self) -> None:
        """For a crontab, whose lines have no names: a job is known by what it runs."""
        jobs = self._space.store.jobs
        namer = Namer(jobs.has_name)
        others = jobs.from_other_sources(self._source, _MOST_COMPARED)
        twins = {_line_key(job.spec): job.name for job in others if not job.problem()}
        pairs = list(zip(self._entries, _pair_up(self._entries, self._own), strict=True))
        for entry, job in self._progress(pairs, "Storing"):
            try:
                if job is None:
                    wanted = as_name(entry.name) if entry.name else suggest_name(entry.spec.command)
                    change = self._add(entry, namer.unused(wanted))
                    if twins and (twin := twins.get(_line_key(entry.spec))):
                        self._warn(entry, twin, "from another file is the same. Both will run.")
                else:
                    change = self._merge(job, entry)
                self.report.changes.append(change)
            except NeverFires as error:
                self.report.warnings.append(Note(entry.line, f"left out: {error}"))

    def find_missing(self, prune: bool) -> None:
        present = {change.job.id for change in self.report.changes}
        missing = [job for job in self._own if job.id not in present and job.state in LIVE]
        self.report.missing, self.report.pruned = missing, prune
        for job in self._progress(missing, "Pruning") if prune else []:
            job.pruned = True
            cancel_job(self._space, job, self._now)

    def _add(self, entry: Entry, name: str) -> Change:
        job = new_job(name, self._now)
        job.source = self._source
        define_job(self._space, job, entry.spec, self._now, revive=True)
        return Change(Action.ADDED, job, entry.line)

    def _overwrite(self, job: Job, entry: Entry) -> Change:
        spec, current = entry.spec, None if job.problem() else job.spec
        if (
            entry.as_of
            and current
            and (earlier := entry.as_of(job.anchor)).timing == current.timing
        ):
            spec = earlier  # `tomorrow` is the day after it was first applied, not after each time.
        if spec != current and job.source != self._source and job.state in LIVE:
            self._warn(entry, job.name, "did not come from this file, whose version replaces it.")
        elif spec != current and job.applied not in (None, job.definition):
            self._warn(entry, job.name, "was edited by hand. The file's version replaces that.")
        if job.state in LIVE and (job.source or "").startswith((IMPORTED, INSTALLED)):
            # Its line is still in that crontab, which would add it again if it lost track of it.
            note_hand_edit(job)
            return self._update(job, entry, spec, job.source, job.applied)
        return self._update(job, entry, spec, self._source, None)

    def _merge(self, job: Job, entry: Entry) -> Change:
        """Take over only what changed in the file, since a crontab cannot say the rest."""
        applied = _as_applied(job)
        if applied is None or job.problem() or applied == job.spec:
            return self._update(job, entry, entry.spec, self._source, None)
        news = {
            key: value for key, value in vars(entry.spec).items() if value != getattr(applied, key)
        }
        if applied.timing != entry.spec.timing:
            news |= {key: getattr(entry.spec, key) for key in ("cron", "every", "at", "manual")}
        self._warn(entry, job.name, "was edited by hand, and keeps those edits.")
        return self._update(job, entry, job.spec.but(**news), self._source, entry.spec.encode())

    def _update(
        self, job: Job, entry: Entry, spec: JobSpec, source: str | None, applied: str | None
    ) -> Change:
        before, state = None if job.problem() else job.spec, job.state
        rescheduled = before is None or before.timing != spec.timing
        foreign = job.source != source and spec != before
        revive = state not in LIVE and (
            job.pruned or foreign or (state == State.DONE and rescheduled)
        )
        if revive or rescheduled:
            check_schedule(spec, self._space.system_zone(), self._now)
        if state == State.CANCELLED and not revive:
            self._warn(entry, job.name, "was cancelled by hand. `cronwise resume` brings it back.")
        moved = (job.source, job.applied) != (source, applied)
        job.source, job.applied = source, applied
        if spec != before or revive:
            define_job(self._space, job, spec, self._now, revive)
            return Change(Action.CHANGED, job, entry.line, before, state)
        if moved:
            self._space.store.jobs.save(job)
        return Change(Action.UNCHANGED, job, entry.line, before, state)

    def _set_paused(self, change: Change, paused: bool | None) -> Change:
        job = change.job
        if paused and job.state == State.ACTIVE:
            pause_job(self._space, job, None, self._now)
        elif paused is False and job.state == State.PAUSED:
            resume_job(self._space, job, self._now)
        else:
            if paused is None and job.state == State.PAUSED:
                message = f"job {quoted(job.name)} stays paused, until `paused = false` or resume."
                self.report.warnings.append(Note(None, message))
            return change
        return change if change.action == Action.ADDED else change._replace(action=Action.CHANGED)

    def _warn(self, entry: Entry, name: str, words: str) -> None:
        self.report.warnings.append(Note(entry.line, f"job {quoted(name)} {words}"))


def _as_applied(job: Job) -> JobSpec | None:
    try:
        return decode_spec(job.applied or job.definition)
    except ValueError:
        return None


def _line_key(spec: JobSpec) -> Hashable:
    return spec.cron, spec.every, spec.stdin, _command_key(spec)


def _command_key(spec: JobSpec) -> Hashable:
    return spec.command.strip(), spec.user


def _whole_key(spec: JobSpec) -> Hashable:
    return _line_key(spec), tuple(spec.env.items())


def _pair_up(entries: list[Entry], own: list[Job]) -> list[Job | None]:
    """Each entry's job: of the very same line if there is one, else of the same command."""
    paired: list[Job | None] = [None] * len(entries)
    spare = {job.id: job for job in sorted(own, key=lambda job: job.pruned)}
    specs = {job.id: spec for job in own if (spec := _as_applied(job))}
    keys: list[Callable[[JobSpec], Hashable]] = [_whole_key, _line_key, _command_key]
    for key in keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for job_id in (each for each in spare if each in specs):
            waiting[key(specs[job_id])].append(job_id)
        for index, entry in enumerate(entries if waiting else []):
            if paired[index] is None and (ids := waiting.get(key(entry.spec))):
                paired[index] = spare.pop(ids.popleft())
    by_name = {job.name: job for job in spare.values()}  # anacron's jobs do have names.
    return [
        job or (by_name.pop(as_name(entry.name), None) if entry.name else None)
        for entry, job in zip(entries, paired, strict=True)
    ]
