"""Adding jobs and changing their definitions."""

import os
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

from cronwise.core.audience import flag, worded
from cronwise.core.errors import BadInput, ChangedMeanwhile, NameTaken, NeverFires
from cronwise.core.jobs.applying import apply_options
from cronwise.core.jobs.diff import differences, with_credentials
from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.jobs.occurrences import stray_exceptions
from cronwise.core.jobs.spec import IMPLIED_BY_AFTER, INPUTS, OPTIONS, SCHEDULE_KEYS, JobSpec
from cronwise.core.jobs.timetables import (
    at_same_times_of_day,
    bare_schedule,
    rule_walls,
    timetable_of,
)
from cronwise.core.model.cause import CauseKind
from cronwise.core.model.graph import split_edge
from cronwise.core.model.run import Status
from cronwise.core.names import check_name
from cronwise.core.options.kinds import Context
from cronwise.core.options.option import find_option
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.text import quoted, to_bytes
from cronwise.core.time.display import exact_time
from cronwise.core.time.durations import to_seconds
from cronwise.core.time.zones import LOCAL, wall_to_instant
from cronwise.engine.runs import breaker
from cronwise.engine.workspace import Workspace
from cronwise.host.accounts import account_problem
from cronwise.host.caller import Caller
from cronwise.host.processes import boot_identity
from cronwise.operations.jobs.draft import Draft, change_jobs
from cronwise.operations.jobs.editor import Editor
from cronwise.operations.jobs.lifecycle import refuse_boot_in_cluster, restart_cursor
from cronwise.operations.jobs.link_checks import (
    dependents,
    link_problems,
    named_jobs,
    with_names,
)

_HOST = os.uname().nodename


class Revised(NamedTuple):
    before: Job
    after: Job


def add_job(
    space: Workspace,
    name: str,
    given: Mapping[str, object],
    caller: Caller,
    replacing: bool = False,
    like: Job | None = None,
    only_new: bool = False,
) -> Job:
    """The name of a job that has ended is taken over with its history, unless `only_new`."""
    name, zone = check_name(name), space.system_zone()
    base = JobSpec(tz=zone, cwd=caller.folder, env={"PATH": caller.path} if caller.path else {})
    if like:
        given, unset = _split_off_unset(given)
        base = _without(like.spec, unset)
        if not given.keys().isdisjoint(SCHEDULE_KEYS):  # These belong to the other schedule.
            base = base.but(start=None, until=None, skip=[], move=[], also=[])
    check_outside_things(space, {"user": base.user, **given} if base.user else given, caller)

    def plan(draft: Draft) -> Job:
        spec = apply_options(base, given, Context(draft.now, zone, caller.folder))
        job = draft.named(name)
        if job is not None and (only_new or job.state in LIVE) and not replacing:
            raise NameTaken(
                f"a job named {quoted(name)} already exists.",
                worded("Pass --replace, or change it with `cronwise edit`."),
            )
        job = job or new_job(name, draft.now)
        if job.state not in LIVE:
            job.source = job.applied = job.applied_name = None  # Only the name is taken over.
        return _define_by_hand(draft, job, spec, revive=True)

    return change_jobs(space, plan)


def edit_job(
    space: Workspace,
    reference: str,
    given: Mapping[str, object],
    unset: list[str],
    new_name: str | None,
    caller: Caller,
    revision: int | None = None,
) -> Job:
    """Change a job. With `revision`, the edit is refused if the job has changed since."""
    if not given and not unset and new_name is None:
        raise BadInput(
            "nothing to change.", f"Name an option, such as {flag('cron')} or {flag('timeout')}."
        )
    given, also_unset = _split_off_unset(given)
    unset = unset + also_unset
    kept_user = None if "user" in unset else space.job(reference).option_if_set("user")
    check_outside_things(space, {"user": kept_user, **given} if kept_user else given, caller)

    def revise(job: Job, context: Context) -> JobSpec:
        if revision not in (None, job.revision):
            raise ChangedMeanwhile
        base = _without(job.spec, unset)
        if base.rrule and base.start is not None and given.keys() & {"start", "tz"} == {"start"}:
            from cronwise.core.schedule.rrule.dtstart import without_gap_time

            base = base.but(rrule=without_gap_time(base.rrule, base.start, job.zone))
        if base.wall_pattern and not job.problem():
            tz = OPTIONS["tz"].read(given["tz"], context) if "tz" in given else base.tz
            if tz != job.spec.tz:
                zone = _zone_of(base.but(tz=tz), context.zone)
                base = at_same_times_of_day(base, job.zone, zone, context.now)
        return apply_options(base, given, context)

    return revise_job(space, reference, revise, new_name, caller).after


def _split_off_unset(given: Mapping[str, object]) -> tuple[dict[str, object], list[str]]:
    """The options that have a value, and the names of those that were given as `none`."""
    unset = [key for key, value in given.items() if INPUTS[key].is_none(value)]
    return {key: value for key, value in given.items() if key not in unset}, unset


def revise_job(
    space: Workspace,
    reference: str,
    revise: Callable[[Job, Context], JobSpec],
    new_name: str | None,
    caller: Caller,
) -> Revised:
    """`revise` makes the new definition from the job. It is called again if the job changes."""

    def plan(draft: Draft) -> Revised:
        (job,), now = draft.adopt([space.job(reference)]), draft.now
        before, spec = copy(job), revise(job, Context(now, space.system_zone(), caller.folder))
        if new_name is not None:
            job.applied_name = job.source and (job.applied_name or job.name)
            rename_job(draft, job, check_name(new_name), now)
        is_retimed = (spec.timing, spec.exceptions) != (job.spec.timing, job.spec.exceptions)
        revive = job.state == State.DONE and is_retimed
        return Revised(before, _define_by_hand(draft, job, spec, revive))

    return change_jobs(space, plan)


def check_outside_things(space: Workspace, given: Mapping[str, object], caller: Caller) -> None:
    """Check the account and the `--avoid` file, either of which can be slow or can hang.

    So this does nothing under the lock. Whoever adds or edits a job in a transaction of its own
    calls it beforehand.
    """
    if space.store.is_in_transaction:
        return
    context = Context(space.clock(), space.system_zone(), caller.folder)
    user = OPTIONS["user"].read(given["user"], context) if "user" in given else None
    if user and space.deployment.is_local and (problem := account_problem(user)):
        raise BadInput(f"{flag('user')}: {problem.message}", problem.fix)
    if "avoid" in given and (source := OPTIONS["avoid"].read(given["avoid"], context)):
        from cronwise.calendars.polling import refuse_bad_file  # Few jobs have a calendar.

        refuse_bad_file(space, source, context.zone)


def _zone_of(spec: JobSpec, system_zone: str) -> str:
    return system_zone if spec.tz == LOCAL else spec.tz


def _define_by_hand(draft: Draft, job: Job, spec: JobSpec, revive: bool) -> Job:
    space, now = draft.space, draft.now
    spec = with_credentials(spec, job.spec_if_readable() if job.id else None)
    ids = {each: space.job(each).name for each in named_jobs(spec) if each.isdecimal()}
    old = job.spec_if_readable() if job.id else None
    if (
        spec.rrule
        and spec.start is None
        and not (old and old.rrule == spec.rrule and old.start is None)
    ):
        zone = _zone_of(spec, space.system_zone())
        spec = spec.but(start=wall_to_instant(rule_walls(spec, zone, now).start, zone))
    note_hand_edit(job)
    draft.edit(job, partial(define_job, spec=with_names(spec, ids), now=now, revive=revive))
    for item, error in stray_exceptions(job, now):
        if old is None or item not in (*old.skip, *old.move):
            raise error
    has_new_links = old is None or not set(job.spec.links()) <= set(old.links())
    for problem in link_problems(draft, [job], find_cycles=has_new_links):
        raise BadInput(problem.message, problem.fix)
    return job


def note_hand_edit(job: Job) -> None:
    """Remember what the job's file said, before the job stops matching it."""
    if job.source is not None and job.applied is None:
        job.applied = job.definition


def new_job(name: str, now: int) -> Job:
    return Job(0, name, State.ACTIVE, 0, "", now, seed=0, anchor=now, cursor=now)


def seed_for(name: str) -> int:
    """Different on each machine, so that jitter spreads a fleet that shares one set of jobs."""
    return crc32(to_bytes(f"{_HOST} {name}"))


def define_job(editor: Editor, job: Job, spec: JobSpec, now: int, revive: bool) -> Job:
    """Make `spec` the job's definition.

    With `revive`, a job that is done or cancelled starts afresh.
    """
    is_new = not job.id
    refuse_boot_in_cluster(editor.space, spec)
    old = None if is_new else job.spec_if_readable()
    reviving = revive and job.state not in LIVE
    restarting = old is None or reviving or spec.timing != old.timing
    if restarting:
        _start_from_now(editor, job, old, spec, now)
    elif old and old.exceptions != spec.exceptions and not job.timetable().count(job.cursor, now):
        # Otherwise a past slot that is no longer skipped would be caught up.
        job.cursor = max(job.cursor, now)
    if restarting or (old and old.tz != spec.tz):
        job.system_zone = editor.system_zone if spec.tz == LOCAL else None
    if reviving:
        job.state, job.pruned_from = State.ACTIVE, None

    job.define(spec)
    job.calendar_id = job.avoided = None
    if spec.avoid:
        job.calendar_id, job.avoided = editor.find_calendar(spec.avoid, job.zone)
    editor.plan(job)
    if restarting and (job.exhausted or job.state not in LIVE):
        _require_a_slot(spec, job.zone, job.anchor, job.seed, now)
    revised = spec != old
    editor.save(job, revised_at=now if revised else None)
    if (old is None and not is_new) or spec.links() != (old.links() if old else []):
        editor.save_links(job, is_new)
    if spec.remind:
        editor.wake_reminders(job)
    expects_anew = reviving or spec.expect_every != (old and old.expect_every)
    expected = to_seconds(spec.expect_every) if spec.expect_every and expects_anew else None
    if is_new:
        editor.add_event(now, "job.added", job, expect_every=expected)
    elif revised or reviving:
        changes = differences(old, spec) if old else None
        editor.add_event(now, "job.changed", job, expect_every=expected, changes=changes)
        if not editor.is_draft:
            store = editor.store
            store.queue.follow_revision(job, store.history.newest(job.id, Status.QUEUED))
            if reviving:
                breaker.close(store, job.id, job.name, "the job was added anew", now)
    return job


def _start_from_now(editor: Editor, job: Job, old: JobSpec | None, spec: JobSpec, now: int) -> None:
    """Ready a job for a new schedule, which must fire nothing for the past."""
    job.boot = boot_identity() if spec.at_boot else None
    if old is None:  # New, or damaged.
        job.seed, job.anchor, job.cursor, job.paused_until = seed_for(job.name), now, now, None
        return
    restart_cursor(editor, job, now, CauseKind.RESCHEDULED_FIRST)
    if spec.at is not None:
        job.cursor = now
    grid, old_grid = ((each.every, each.rrule, each.start) for each in (spec, old))
    goes_on = job.state in LIVE or (spec.timing == old.timing and spec.exceptions != old.exceptions)
    if not (any(grid[:2]) and grid == old_grid and goes_on):
        job.anchor = now


def preview(given: Mapping[str, object], context: Context) -> Timetable:
    """The timetable of a schedule that belongs to no job, as if added at `context.now`."""
    spec = apply_options(JobSpec(command=":"), given, context)
    zone, seed = _zone_of(spec, context.zone), seed_for("")
    if spec.timed and bare_schedule(spec, zone, context.now, seed).after(0) is None:
        raise _never(spec)
    return timetable_of(spec, zone, context.now, seed)


def check_schedule(spec: JobSpec, system_zone: str, now: int) -> None:
    _require_a_slot(spec, _zone_of(spec, system_zone), now, 0, now)


def _require_a_slot(spec: JobSpec, zone: str, anchor: int, seed: int, now: int) -> None:
    """Raise if the schedule never fires, dropping one option at a time to find the cause."""

    def has_slot(**changes: Any) -> bool:
        return timetable_of(spec.but(**changes), zone, anchor, seed).after(now) is not None

    if not spec.timed or has_slot():
        return
    if has_slot(skip=[], move=[]):
        raise NeverFires("every coming time of it is skipped, or was moved into the past.")
    if has_slot(skip=[], move=[], workdays=None):
        raise NeverFires(
            f"no coming time of it is on a working day, or {flag('roll')} moves it onto one."
        )
    for option, instant in ((flag("at"), spec.at), (flag("until"), spec.until)):
        if instant is not None and instant <= now:
            raise NeverFires(
                f"{option} {exact_time(instant)} is in the past.", f"Give it a later {option}."
            )
    if bare_schedule(spec, zone, anchor, seed).after(now) is not None:
        raise NeverFires(f"the schedule has no time between {flag('start')} and {flag('until')}.")
    raise _never(spec)


def _never(spec: JobSpec) -> NeverFires:
    return NeverFires(f"{quoted(spec.wall_pattern)} never fires: no coming date matches it.")


def rename_job(editor: Editor, job: Job, name: str, now: int) -> None:
    def rename(editor: Editor, job: Job) -> None:
        reason, job.name = f"it was {job.name}", name
        editor.add_event(now, "job.renamed", job, reason=reason)

    if name == job.name:
        return
    if editor.has_name(name):
        raise NameTaken(f"a job named {quoted(name)} already exists.", "Remove or rename it first.")
    for _, others in dependents(editor, [job]):
        for other in filter(Job.spec_if_readable, others):
            note_hand_edit(other)
            spec = with_names(other.spec, {job.name: name})
            editor.edit(other, partial(define_job, spec=spec, now=now, revive=False))
    editor.edit(job, rename)


def _without(spec: JobSpec, unset: list[str]) -> JobSpec:
    """Put options back to their defaults. `env.NAME` and `tag.NAME` drop one item."""
    for entry in unset:
        key, dot, item = entry.partition(".")
        option = find_option(key, OPTIONS)
        value = getattr(spec, option.name)
        if option.name == "after" and dot and len(value) > 1:
            item = next((edge for edge in value if split_edge(edge)[0] == item), item)
        elif option.name in (*SCHEDULE_KEYS, "command", "flow"):
            raise BadInput(
                f"a job needs its {option.name}.", "Give another instead of unsetting it."
            )
        if not dot:
            value = (IMPLIED_BY_AFTER if spec.after else {}).get(option.name, option.default)
        elif option.name in ("skip", "also") and item not in value:
            raise BadInput(
                f"the job has no {quoted(entry)}.", worded("`cronwise skip --undo` takes any time.")
            )
        elif not option.repeatable or item not in value:
            raise BadInput(f"the job has no {quoted(entry)} to unset.")
        elif isinstance(value, dict):
            value = {name: text for name, text in value.items() if name != item}
        else:
            value = [each for each in value if each != item]
        spec = spec.but(**{option.name: value})
    return spec
