"""Exporting some jobs, or all that are active or paused."""

from collections.abc import Iterator, Sequence

from cronwise.core.jobs.diff import has_credentials
from cronwise.core.jobs.job import LIVE, Job
from cronwise.core.text import listed
from cronwise.core.time.instants import END_OF_TIME
from cronwise.engine.workspace import Workspace
from cronwise.formats.crontab_writer import write_crontab
from cronwise.formats.ics_writer import write_calendar
from cronwise.formats.job_file import write_job_file
from cronwise.formats.parsed import Written
from cronwise.operations.jobs.link_checks import named_jobs
from cronwise.operations.planning.forecast import UNKNOWN_LENGTH, usual_length


def export_jobs(
    space: Workspace, format: str, with_credentials: bool = False, references: Sequence[str] = ()
) -> Written:
    jobs, notes = [], []
    for job in space.jobs(list(references)) or space.store.listing.jobs(
        space.group, False, "", "", -1
    ):
        if (problem := job.problem()) and not (format == "toml" and job.lacks_only_an_extra()):
            notes.append(f"left out, as {problem}")
        else:
            jobs.append(job)
    notes += _gaps(jobs) if references else []
    if format == "toml":
        if not with_credentials and any(has_credentials(job.spec) for job in jobs):
            notes.append(
                "credentials in URLs are masked. Applied here, the file keeps them. "
                "For another machine, pass --credentials."
            )
        resources, groups = space.store.limits.resources(), space.store.limits.groups()
        if references:
            used = {name for job in jobs for name in job.spec.resource}
            resources = {name: resources[name] for name in resources if name in used}
            used = {job.spec.group for job in jobs if job.spec.group}
            groups = {name: groups[name] for name in groups if name in used}
        text = write_job_file(jobs, [*resources.values(), *groups.values()], with_credentials)
        return Written(text, notes)
    if format == "ics":
        store, now = space.store, space.clock()
        lengths = {job.id: usual_length(store, job) or UNKNOWN_LENGTH for job in jobs}
        bookings = [] if space.group or references else store.bookings.during(0, END_OF_TIME)
        written = write_calendar(jobs, lengths, bookings, store.instance, now)
    else:
        written = write_crontab(jobs, space.system_zone())
    return Written(written.text, notes + written.notes)


def _gaps(jobs: list[Job]) -> Iterator[str]:
    """What a file of only these jobs does not say."""
    names = {job.name for job in jobs}
    for job in jobs:
        if job.state not in LIVE:
            yield f"{job.name} is {job.state}, but the file does not say so."
        if others := sorted(set(named_jobs(job.spec)) - names):
            yield f"{job.name} refers to {listed(others)}, which the file does not have."
