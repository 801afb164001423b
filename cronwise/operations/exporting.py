"""Writing the active and paused jobs out."""

from cronwise.core.audit import has_credentials
from cronwise.formats.crontab_writer import Written, write_crontab
from cronwise.formats.job_file import write_job_file
from cronwise.operations.workspace import Workspace


def export_jobs(space: Workspace, format: str, with_credentials: bool = False) -> Written:
    jobs, notes = [], []
    for job in space.store.jobs.all(ended_too=False):
        if problem := job.problem():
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
    written = write_crontab(jobs, space.system_zone())
    return Written(written.text, notes + written.notes)
