"""What the keys of `top` do to a run or a job."""

from collections.abc import Callable
from typing import NamedTuple

from cronwise.cli.commands.top.overview import Target
from cronwise.cli.output.runs import run_summary
from cronwise.core.errors import CronwiseError
from cronwise.core.jobs.job import State
from cronwise.core.model.run import UNFINISHED, Status
from cronwise.core.text import quoted
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.reports import list_runs
from cronwise.operations.jobs import lifecycle
from cronwise.operations.runs import manual_runs


class Done(NamedTuple):
    message: str
    new_run: Target | None = None


class Action(NamedTuple):
    question: str | None  # What the user must first agree to.
    do: Callable[[], Done]


def run_now(space: Workspace, target: Target) -> Action:
    job = space.job(str(target.job_id))

    def refuse_without_daemon() -> None:
        # The run would stay queued, and surprise someone when a daemon next starts.
        if space.needs_inline_scheduler():
            raise CronwiseError("no daemon is running.", f"Quit and use `cronwise run {job.name}`.")

    def do() -> Done:
        refuse_without_daemon()
        run = manual_runs.request_run(space, str(job.id))
        queued = f"Queued run {run.id} of {run.job}."
        return Done(
            queued if run.status in UNFINISHED else run_summary(run), Target(job.id, run.id)
        )

    refuse_without_daemon()
    return Action(f"Run {job.name} now?", do)


def pause_or_resume(space: Workspace, target: Target) -> Action:
    job = space.job(str(target.job_id))

    def do() -> Done:
        if job.state == State.PAUSED:
            lifecycle.resume_jobs(space, [str(job.id)])
            return Done(f"Resumed {job.name}.")
        lifecycle.pause_jobs(space, [str(job.id)], None)
        return Done(f"Paused {job.name}. Press p again to resume it.")

    return Action(None, do)


def kill(space: Workspace, target: Target) -> Action:
    if target.run_id is not None:
        run = space.run(str(target.run_id))
    elif running := list_runs(space, str(target.job_id), Status.RUNNING, 1):
        run = running[0]
    else:
        raise CronwiseError(f"job {quoted(space.job(str(target.job_id)).name)} is not running.")
    if run.status not in UNFINISHED:
        raise CronwiseError(f"run {run.id} has already ended.")

    def do() -> Done:
        stopped = manual_runs.kill_run(space, str(run.id))
        verb = "Stopping" if stopped[0].status in UNFINISHED else "Stopped"
        warnings = manual_runs.out_of_reach(space, stopped)
        return Done(" ".join([f"{verb} run {run.id} of {run.job}.", *warnings]))

    return Action(f"Kill run {run.id} of {run.job}?", do)
