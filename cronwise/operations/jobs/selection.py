"""Choosing many jobs at once: all of them, or by tag, group or a pattern of names."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

from cronwise.core.errors import BadInput, NotFound
from cronwise.core.jobs.job import Job, State
from cronwise.core.names import normal_name
from cronwise.core.text import quoted
from cronwise.engine.workspace import Workspace

_WILDCARDS = frozenset("*?[")  # No name can hold them.


class Selection(NamedTuple):
    """Tags and a group narrow the names and patterns, or all jobs if there are none."""

    references: list[str]
    every_job: bool
    tags: list[str]
    group: str | None


def select_jobs(
    space: Workspace, selection: Selection, applies_to: Callable[[Job], bool] = lambda job: True
) -> list[str]:
    """References to the jobs. `applies_to` narrows those that were not named outright."""
    references, every_job, tags, group = selection
    if not (references or every_job or tags or group):
        raise BadInput("JOB is missing.", "Name a job or a 'pattern*', or give --all or --tag.")
    if references and every_job:
        raise BadInput("--all and the names of jobs do not go together.", "Give one of them.")
    patterns = [each for each in references if not _WILDCARDS.isdisjoint(each)]
    if references and not (patterns or tags or group):
        return references
    named = {job.id for job in space.jobs([each for each in references if each not in patterns])}
    jobs = space.store.listing.jobs(group and normal_name(group), True, "", "", -1)
    jobs = [job for job in jobs if not tags or set(tags) <= set(job.option_if_set("tag") or ())]
    if not jobs and not every_job:
        raise NotFound("no job has that tag or group.", "See `cronwise list --all`.")
    matched = {job.id for pattern in patterns for job in _matching(jobs, pattern)}
    return [
        str(job.id)
        for job in jobs
        if job.id in named or ((job.id in matched or not references) and applies_to(job))
    ]


def select_to_pause(space: Workspace, selection: Selection) -> tuple[list[str], list[Job]]:
    """The references, and the one-time jobs that were left out because they are already due."""
    left_out = []

    def applies_to(job: Job) -> bool:
        # A job that is paused already must not get an end to its pause by accident.
        if job.state != State.ACTIVE:
            return False
        if is_due := job.one_time_at is not None and job.one_time_at <= space.clock():
            left_out.append(job)
        return not is_due

    return select_jobs(space, selection, applies_to), left_out


def _matching(jobs: list[Job], pattern: str) -> list[Job]:
    normal = normal_name(pattern)
    if found := [job for job in jobs if fnmatchcase(job.name, normal)]:
        return found
    raise NotFound(f"no job matches {quoted(pattern)}.", "See `cronwise list --all`.")
