"""Warning when an imported run-parts line and the job of one of its scripts would both run."""

import os
from collections import defaultdict
from collections.abc import Iterator

from cronwise.core.jobs.job import Job, State
from cronwise.core.text import listed, printable, quoted
from cronwise.engine.workspace import Workspace
from cronwise.formats import run_parts
from cronwise.formats.parsed import Note
from cronwise.host.cron_folders import is_script, why_cron_skips
from cronwise.operations.files.cron_scripts import is_same_folder
from cronwise.operations.files.reconcile import IMPORTED, Report
from cronwise.operations.files.storing import Kind, Source

_NAMED = 5


def path_of(job_source: str | None) -> str | None:
    """The file that a job was imported from, if it is known by a path."""
    source = job_source or ""
    return source.removeprefix(IMPORTED) if source.startswith(f"{IMPORTED}/") else None


def run_twice(jobs: list[Job]) -> Iterator[tuple[Job, list[Job]]]:
    """Each job that runs a folder, with the jobs of that folder's scripts."""
    active = [job for job in jobs if job.state == State.ACTIVE]
    scripts = defaultdict(list)
    for job in active:
        path = path_of(job.source)
        if path and "/cron." in path and is_script(path) and not why_cron_skips(path):
            scripts[os.path.dirname(path)].append(job)
    for job in active if scripts else []:
        if "run-parts" not in job.definition or not (spec := job.spec_if_readable()):
            continue
        if run_parts.gives_way_to_anacron(spec.command) and os.path.exists(run_parts.ANACRON):
            continue
        for named in run_parts.folders_run_by(spec):
            yield from ((job, own) for f, own in scripts.items() if is_same_folder(named, f))


def describe_double(line: Job, scripts: list[Job]) -> tuple[str, str]:
    """The problem and its fix."""
    names = [job.name for job in scripts[:_NAMED]]
    names += [f"{len(scripts) - _NAMED:,} more"] if len(scripts) > _NAMED else []
    folder = printable(os.path.dirname(path_of(scripts[0].source) or ""))
    return (
        f"{listed(names)} will run twice, since {quoted(line.name)} gives {folder} to run-parts",
        f"Once all its scripts are imported, run `cronwise cancel {line.name}`.",
    )


def warn_of_double_runs(space: Workspace, files: list[tuple[Source, Report]]) -> None:
    """A dry run has stored nothing, so the reports' jobs take the place of the stored ones."""
    concerned = {
        change.job.name: (report, change)
        for source, report in files
        for change in report.changes
        if source.kind == Kind.SCRIPT or "run-parts" in change.job.definition
    }
    if not concerned:
        return
    jobs = {job.name: job for job in space.store.jobs.of_run_parts()}
    jobs |= {job.name: job for _, report in files for job in report.missing}
    jobs |= {name: change.job for name, (_, change) in concerned.items()}
    for line, scripts in run_twice(list(jobs.values())):
        if names := [job.name for job in (line, *scripts) if job.name in concerned]:
            report, change = concerned[names[0]]
            report.warnings.append(Note(change.line, ". ".join(describe_double(line, scripts))))
