"""Making the jobs that came from one source match what that source now says."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from cronwise.core.errors import NeverFires
from cronwise.core.jobs.diff import Masked, is_masked, with_credentials
from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.jobs.occurrences import stray_exceptions
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.text import quoted
from cronwise.engine.flows.graph import Graph
from cronwise.formats.job_file import start_for_export
from cronwise.formats.naming import Namer, as_name, suggest_name
from cronwise.formats.parsed import Entry, Note, Parsed, Progress
from cronwise.operations.files.limits import draft_limits
from cronwise.operations.files.line_matching import (
    as_applied,
    keep_exceptions,
    line_key,
    losses,
    merge,
    pair_up,
)
from cronwise.operations.jobs.define import (
    check_schedule,
    define_job,
    new_job,
    note_hand_edit,
    rename_job,
)
from cronwise.operations.jobs.draft import Draft
from cronwise.operations.jobs.editor import Editor
from cronwise.operations.jobs.lifecycle import cancel_job, pause_job, resume_job
from cronwise.operations.jobs.link_checks import (
    depend_on,
    flow_warnings,
    link_problems,
    live_dependents,
    named_jobs,
)

JOB_FILE, IMPORTED, INSTALLED = "file:", "import:", "crontab:"
_MOST_JOINS_CHECKED = 200

# Jobs that came from files, by their `line_key`. They are read only if a line is new.
StoredLines = Callable[[], dict[Hashable, Job]]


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
    limits: dict[str, dict[str, list[Any]]] = field(default_factory=dict)  # What changed in each.
    moved_from: dict[str, str] = field(default_factory=dict)  # The earlier file, by job.


class Reconciler:
    """Compares a file's entries with the stored jobs, and changes them in a draft."""

    def __init__(self, draft: Draft, source: str, parsed: Parsed, now: int, progress: Progress):
        self._draft, self._source, self._now, self._progress = draft, source, now, progress
        self._entries, self._limits = parsed.entries, parsed.limits
        self._own = draft.from_source(source)
        self.report = Report(list(parsed.warnings), list(parsed.errors))

    @property
    def own_jobs(self) -> Sequence[Job]:
        return self._own

    def drop_moved(self) -> None:
        """Forget the jobs that another source has taken over."""
        self._own = [job for job in self._own if job.source == self._source]

    def take_over(self, jobs: list[Job]) -> None:
        """Treat another source's jobs as if they had come from this one."""
        for job in jobs:
            job.source = self._source
            self._draft.edit(job, _save)
            self._own.append(job)
        self._own.sort(key=lambda job: job.id)

    def match_names(self) -> None:
        """For a job file, whose definition replaces that of each job that it names."""
        own = {job.name: job for job in self._own}
        named = {entry.name for entry in self._entries}
        renamed = {job.applied_name: job for job in self._own if job.name not in named}
        for entry in self._progress(self._entries, "Storing"):
            name = entry.name or ""
            job = own.get(name) or self._draft.named(name) or renamed.get(name)
            try:
                if is_masked(entry.spec):
                    known = job.spec_if_readable() if job else None
                    entry = entry._replace(spec=with_credentials(entry.spec, known))
                change = self._add(entry, name) if job is None else self._overwrite(job, entry)
                self.report.changes.append(self._set_paused(change, entry.paused))
            except NeverFires as error:
                self._leave_out(entry, own.get(name), error)
            except Masked as error:
                self.report.errors.append(Note(None, f"job {quoted(name)}: {error}"))

    def match_links(self, find_cycles: bool) -> bool:
        """Call it after `match_names`. Returns whether any changed job names another."""
        changed = [each.job for each in self.report.changes if each.action != Action.UNCHANGED]
        problems = link_problems(self._draft, changed, find_cycles)
        self.report.errors += [Note(None, str(problem)) for problem in problems]
        for job in changed:
            for _, error in stray_exceptions(job, self._now):
                self.report.warnings.append(Note(None, f"a skip or move does nothing: {error}"))
        graph = Graph(self._draft.store, self._draft.named)
        for job in islice((job for job in changed if len(job.spec.after) > 1), _MOST_JOINS_CHECKED):
            for warning in flow_warnings(graph, job, self._now):
                self.report.warnings.append(Note(None, f"job {quoted(job.name)}: {warning}"))
        self.report.limits = draft_limits(self._draft, self._limits, self._now)
        return any(named_jobs(job.spec) for job in changed)

    def match_lines(
        self, kept_options: Sequence[str], maybe_unrelated: bool, stored_lines: StoredLines
    ) -> None:
        """For a crontab. A job that it defined before keeps its values for `kept_options`."""
        namer, own_ids = Namer(self._draft.has_name), {job.id for job in self._own}
        paired = pair_up(self._entries, self._own, maybe_unrelated)
        self.report.warnings += [Note(None, loss) for loss in losses(self._own, paired)]
        for entry, job in self._progress(list(zip(self._entries, paired, strict=True)), "Storing"):
            try:
                if job is None:
                    wanted = as_name(entry.name) if entry.name else suggest_name(entry.spec.command)
                    change = self._add(entry, namer.unused(wanted))
                    same = stored_lines() and stored_lines().get(line_key(entry.spec))
                    if same and same.id not in own_ids:
                        self._warn(
                            entry, same.name, "from another file is the same. Both will run."
                        )
                else:
                    change = self._merge(job, entry, kept_options)
                self.report.changes.append(change)
            except NeverFires as error:
                self.report.warnings.append(Note(entry.line, f"left out: {error}"))

    def prune_missing(self) -> None:
        for job in self._progress(self.report.missing, "Pruning"):
            self._prune(job)

    def _prune(self, job: Job) -> None:
        job.pruned_from = State.ACTIVE if job.paused_until else job.state
        self._draft.edit(job, partial(cancel_job, now=self._now))

    def _leave_out(self, entry: Entry, own: Job | None, error: NeverFires) -> None:
        """A job with no future slots is only a warning if it has ended, as files keep old jobs."""
        name, spec = entry.name or "", entry.spec
        has_ended = any(end is not None and end <= self._now for end in (spec.at, spec.until))
        is_used_up = spec.skip or ("COUNT" in (spec.rrule or "") or "UNTIL" in (spec.rrule or ""))
        if not (has_ended or is_used_up):
            self.report.errors.append(Note(None, f"job {quoted(name)}: {error}"))
        elif own and own.state in LIVE:
            self._warn(entry, name, f"is cancelled: {error}")
            change = Change(Action.CHANGED, own, None, own.spec_if_readable())
            self.report.changes.append(change._replace(state_before=own.state))
            self._prune(own)
        else:
            self._warn(entry, name, f"was left out: {error}")

    def _add(self, entry: Entry, name: str) -> Change:
        job = new_job(name, self._now)
        job.source = self._source
        self._draft.edit(job, partial(define_job, spec=entry.spec, now=self._now, revive=True))
        return Change(Action.ADDED, job, entry.line)

    def _is_as_in_file(self, job: Job, entry: Entry) -> bool:
        """Whether this very entry defined the job, which has not been touched by hand since."""
        return (
            (job.source, job.applied, job.applied_name) == (self._source, None, None)
            and job.state in LIVE
            and not entry.as_of
            and job.definition == entry.spec.encode()
        )

    def _overwrite(self, job: Job, entry: Entry) -> Change:
        if self._is_as_in_file(job, entry):
            job.spec = entry.spec  # It need not be decoded.
            if not job.problem():
                return Change(Action.UNCHANGED, job, entry.line, job.spec, job.state)
        spec, current = entry.spec, job.spec_if_readable()
        earlier = entry.as_of and entry.as_of(job.anchor)
        if earlier and current and earlier.timing == current.timing:
            # `tomorrow` counts from when the file was first applied, not from each later time.
            spec = with_credentials(earlier, current)
        if current and spec.start is not None and current.start is None and not job.problem():
            # `export` writes down the start that the series has anyway.
            unstarted = spec.but(start=None)
            if unstarted.timing == current.timing and spec.start == start_for_export(job):
                spec = unstarted
        in_file = spec
        if current:
            spec = keep_exceptions(as_applied(job) if job.source else None, current, spec)
        source, is_live = job.source or "", job.state in LIVE
        if is_live and source != self._source and (spec != current or source.startswith(JOB_FILE)):
            self._warn(entry, job.name, "did not come from this file, whose version replaces it.")
        elif spec != current and _was_edited(job):
            self._warn(entry, job.name, "was edited by hand. The file's version replaces that.")
        if is_live and source.startswith((IMPORTED, INSTALLED)):
            # Its line is still in that crontab, which would add it again if it lost track of it.
            note_hand_edit(job)
            return self._update(job, entry, spec, source, job.applied)
        change = self._update(
            job, entry, spec, self._source, None if spec == in_file else in_file.encode()
        )
        if job.applied_name is not None:
            if entry.name and entry.name != job.name:
                self._warn(entry, entry.name, f"was renamed {quoted(job.name)} by hand: undone.")
                rename_job(self._draft, job, entry.name, self._now)
                change = change._replace(action=Action.CHANGED)
            job.applied_name = None
            self._draft.edit(job, _save)
        return change

    def _merge(self, job: Job, entry: Entry, kept_options: Sequence[str]) -> Change:
        """Apply only what changed in the file, since a crontab cannot express the other options."""
        applied, spec = as_applied(job), entry.spec
        if applied and kept_options:
            spec = spec.but(**{key: getattr(applied, key) for key in kept_options})
        if applied is None or job.problem() or applied == job.spec:
            return self._update(job, entry, spec, self._source, applied=None)
        if _was_edited(job):
            self._warn(entry, job.name, "was edited by hand. Only the file's own changes are made.")
        return self._update(job, entry, merge(applied, job.spec, spec), self._source, spec.encode())

    def _update(
        self, job: Job, entry: Entry, spec: JobSpec, source: str, applied: str | None
    ) -> Change:
        """`applied` is the file's own version, where `spec` also holds edits made by hand."""
        before, state = job.spec_if_readable(), job.state
        was_paused = job.pruned_from == State.PAUSED
        rescheduled = before is None or before.timing != spec.timing
        revive = state not in LIVE and (
            job.pruned_from is not None  # It is back in its file.
            or (job.source != source and spec != before)  # Another job takes over its name.
            or (state == State.DONE and rescheduled)
        )
        if revive or rescheduled:
            check_schedule(spec, self._draft.system_zone, self._now)
        if state == State.CANCELLED and not revive:
            self._warn(entry, job.name, "was cancelled by hand. `cronwise resume` brings it back.")
        must_save = (job.source, job.applied) != (source, applied)
        job.source, job.applied = source, applied
        if spec == before and not revive:
            if must_save:
                self._draft.edit(job, _save)
            return Change(Action.UNCHANGED, job, entry.line, before, state)
        self._draft.edit(job, partial(define_job, spec=spec, now=self._now, revive=revive))
        if was_paused:
            self._draft.edit(job, partial(pause_job, until=None, now=self._now))
            self._warn(entry, job.name, "was paused when it left the file, and is paused again.")
        return Change(Action.CHANGED, job, entry.line, before, state)

    def _set_paused(self, change: Change, paused: bool | None) -> Change:
        job = change.job
        if paused and job.state == State.ACTIVE:
            self._draft.edit(job, partial(pause_job, until=None, now=self._now))
        elif paused is False and job.state == State.PAUSED:
            self._draft.edit(job, partial(resume_job, now=self._now))
        else:
            if paused is None and job.state == State.PAUSED:
                message = f"job {quoted(job.name)} stays paused, until `paused = false` or resume."
                self.report.warnings.append(Note(None, message))
            return change
        return change if change.action == Action.ADDED else change._replace(action=Action.CHANGED)

    def _warn(self, entry: Entry, name: str, words: str) -> None:
        self.report.warnings.append(Note(entry.line, f"job {quoted(name)} {words}"))


def settle_missing(draft: Draft, reconcilers: list[Reconciler], prune: bool) -> None:
    """Find the jobs that no file has any more, and with `prune` cancel them."""
    present = {change.job.id for each in reconcilers for change in each.report.changes}
    for each in reconcilers:
        missing = [job for job in each.own_jobs if job.id not in present and job.state in LIVE]
        each.report.missing, each.report.pruned = missing, prune
    if not prune:
        return
    reports = {job.id: each.report for each in reconcilers for job in each.report.missing}
    missing = [job for each in reconcilers for job in each.report.missing]
    for job, others in live_dependents(draft, missing):
        if (job.source or "").startswith(JOB_FILE) and any(each.id in present for each in others):
            message = f"{depend_on(job, others)}, which the file no longer has. Put it back."
            reports[job.id].errors.append(Note(None, message))
        else:
            message = f"{depend_on(job, others)}, which is now cancelled."
            reports[job.id].warnings.append(Note(None, message))
    for each in reconcilers:
        each.prune_missing()


def _save(editor: Editor, job: Job) -> None:
    editor.save(job)


def _was_edited(job: Job) -> bool:
    """Whether the job was edited by hand, apart from skips and moves."""
    applied, current = as_applied(job), job.spec_if_readable()
    return bool(applied and current and keep_exceptions(applied, current, applied) != current)
