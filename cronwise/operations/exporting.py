"""Writing the active and paused jobs out."""

from cronwise.formats.crontab_writer import Written, write_crontab
from cronwise.formats.job_file import write_job_file
from cronwise.operations.workspace import Workspace


def export_jobs(space: Workspace, format: str) -> Written:
    jobs, notes = [], []
    for job in space.store.jobs.all(ended_too=False):
        if problem := job.problem():
            notes.append(f"left out, as {problem}")
        else:
            jobs.append(job)
    if format == "toml":
        return Written(write_job_file(jobs), notes)
    written = write_crontab(jobs, space.system_zone())
    return Written(written.text, notes + written.notes)
