"""Exporting the active and paused jobs."""

from cronwise.core.jobs.diff import has_credentials
from cronwise.core.time.instants import END_OF_TIME
from cronwise.engine.workspace import Workspace
from cronwise.formats.crontab_writer import write_crontab
from cronwise.formats.ics_writer import write_calendar
from cronwise.formats.job_file import write_job_file
from cronwise.formats.parsed import Written
from cronwise.operations.planning.forecast import UNKNOWN_LENGTH, usual_length


def export_jobs(space: Workspace, format: str, with_credentials: bool = False) -> Written:
    jobs, notes = [], []
    for job in space.store.listing.jobs(space.group, False, "", "", -1):
        if (problem := job.problem()) and not (format == "toml" and job.lacks_only_an_extra()):
            notes.append(f"left out, as {problem}")
        else:
            jobs.append(job)
    if format == "toml":
        if not with_credentials and any(has_credentials(job.spec) for job in jobs):
            notes.append(
                "credentials in URLs are masked. Applied here, the file keeps them. "
                "For another machine, pass --credentials."
            )
        limits = space.store.limits
        text = write_job_file(
            jobs, [*limits.resources().values(), *limits.groups().values()], with_credentials
        )
        return Written(text, notes)
    if format == "ics":
        store, now = space.store, space.clock()
        lengths = {job.id: usual_length(store, job) or UNKNOWN_LENGTH for job in jobs}
        bookings = [] if space.group else store.bookings.during(0, END_OF_TIME)
        written = write_calendar(jobs, lengths, bookings, store.instance, now)
    else:
        written = write_crontab(jobs, space.system_zone())
    return Written(written.text, notes + written.notes)
