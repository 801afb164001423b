"""`run` and `kill`."""

import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from cronwise.cli.job_input import with_caller_variables
from cronwise.cli.output import terminal
from cronwise.cli.output.runs import run_summary
from cronwise.cli.parameters import JobArgument, Json, OptionalJob, RunOption, workspace
from cronwise.core.errors import BadInput, NotFound
from cronwise.core.model.run import UNFINISHED, Run, Status
from cronwise.core.model.run_state import RunState
from cronwise.core.text import printable
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.holdups import Holdups
from cronwise.operations.insight.reports import run_to_json
from cronwise.operations.runs import manual_runs, output, shell_variables
from cronwise.operations.runs.outcome import first_unsuccessful
from cronwise.operations.runs.wait import follow_runs

TIMED_OUT, NOT_RUN, SIGNALLED = 124, 125, 128

WaitFlag = Annotated[
    bool, typer.Option("--wait", "-w", help="Show the output, and exit with the job's status.")
]


def run(
    job: JobArgument,
    downstream: Annotated[
        bool, typer.Option("--downstream", help="Also run its downstream jobs.")
    ] = False,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Run it for this slot, or this day's.")
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="K=V", help="A variable for this run and its flow. Repeatable."),
    ] = None,
    wait: WaitFlag = False,
    as_json: Json = False,
) -> int:
    """The job runs as it would on schedule, with its overlap policy, retries and alerts, except
    that an open circuit breaker does not stop it. The schedule is not affected. If no daemon is
    running, this command runs the job itself, as if with --wait, and the run is still recorded. The
    job then gets this shell's variables, which a daemon's runs do not.

    The run starts at once, also with --at, which only chooses its slot. The time is read in the
    zone of the flow's root. The variables of --env are stored with the run, and its retries get
    them too.

    When it waits, the exit status is the job's own, or 124 if the job timed out, 125 if it did not
    run or was lost, and 128+N if signal N ended it. Ctrl-C stops the run. The output is read from
    the log, so output beyond max_log_size may be dropped. With --downstream it waits for the whole
    flow, and exits with the status of the first run that failed.

    $ cronwise run backup --wait
    $ cronwise run extract --downstream --wait
    $ cronwise run extract --at 2026-03-17 --env FULL=1 --downstream
    """
    variables = with_caller_variables({"env": env})["env"] if env else None
    with workspace() as space:
        queued = manual_runs.request_run(space, job, downstream, at, variables)
        return report_started(space, queued, wait, as_json)


def report_started(space: Workspace, run: Run, wait: bool, as_json: bool) -> int:
    is_inline = space.needs_inline_scheduler()
    wait, decisive = wait or is_inline, run
    if wait:
        ended = _wait_for(space, run, terminal.OutputCopier(sys.stderr if as_json else sys.stdout))
        run = ended.get((run.job_id, run.origin), run)
        decisive = first_unsuccessful(ended.values()) or run
        if is_inline and run.status == Status.SUCCEEDED:
            _note_inherited_variables(space, run)
        manual_runs.tidy_without_daemon(space)
    if as_json:
        terminal.say_json(run_to_json(run))
    elif not wait and run.status in UNFINISHED:
        terminal.say(f"Queued run {run.id}. To watch: cronwise logs --run {run.id} -f")
    if decisive.status not in (*UNFINISHED, Status.SUCCEEDED):
        terminal.complain(printable(run_summary(decisive)))
    if run.cause_word == "overlap":
        terminal.note(f"`cronwise runs {run.job}` shows it, and `kill --run RUN` ends it.")
    return exit_status(decisive) if wait else int(run.status == Status.SKIPPED)


def _note_inherited_variables(space: Workspace, run: Run) -> None:
    with suppress(NotFound):  # The job may have removed itself.
        job = space.job(str(run.job_id))
        names = shell_variables.inherited_names(job)
        shell_variables.record_trial(space, job, names)
        if names:
            terminal.note(
                "With no daemon, this run got your shell's variables, such as "
                f"{shell_variables.some_of(names)}. A daemon's runs will not. "
                f"If it needs one, add it with `cronwise edit {job.name} --env NAME`."
            )


def _wait_for(
    space: Workspace, run: Run, copier: terminal.OutputCopier
) -> dict[tuple[int, str], Run]:
    """Returns the last attempt that ran, or the first if none did, by job id and origin."""
    interrupts: list[int] = []

    def interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        signal.signal(number, signal.SIG_DFL)  # A second signal exits without waiting.

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    holdups = Holdups(space, terminal.note)
    ended: dict[tuple[int, str], Run] = {}
    for item in follow_runs(space, run, lambda: bool(interrupts)):
        if isinstance(item, bytes):
            _copy(copier, item)
            continue
        if isinstance(item, list):
            holdups.look_at(item)
            continue
        copier.end_line()
        key, is_other = (item.job_id, item.origin), item.job_id != run.job_id
        if item.status == Status.RUNNING:
            if is_other:
                terminal.note(f"-- {item.job}, run {item.id}")
            continue
        ended[key] = ended.get(key, item) if item.started_at is None else item
        if item.state == RunState.RETRYING:
            terminal.note(f"{run_summary(item)} It will be tried again.")
        elif is_other and item.status != Status.SUCCEEDED:
            terminal.note(run_summary(item))
    # The runs of a nested flow count only through the result of the run that contains them.
    return {key: each for key, each in ended.items() if each.origin == run.origin}


def _copy(copier: terminal.OutputCopier, output: bytes) -> None:
    """If the reader closes the pipe, as `head` does, we must still wait for the runs to end."""
    try:
        copier.write(output)
    except BrokenPipeError:
        copier.discard_the_rest()


def exit_status(run: Run) -> int:
    if run.status == Status.TIMED_OUT:
        return TIMED_OUT
    if run.signal is not None:
        return SIGNALLED + run.signal
    if run.status == Status.CANCELLED and run.exit_code == 0:
        return SIGNALLED + signal.SIGTERM  # It exited cleanly, but did not finish its work.
    if run.status == Status.FAILED and run.duration is not None:
        return run.exit_code or 1  # Its outputs were invalid, or its flow gave no exit code.
    return NOT_RUN if run.exit_code is None else run.exit_code


def kill(job: OptionalJob = None, run: RunOption = None, as_json: Json = False) -> None:
    """Every process of the run gets TERM, and then KILL if it is still running after the job's
    --kill-after. A run that is waiting for a retry, an upstream job, a resource, --needs or --when
    is cancelled. Killing a --flow job stops every run in its flow. The job itself is not changed.

    $ cronwise kill backup
    $ cronwise kill --run 42
    """
    with workspace(urgent=True) as space:
        if run is not None:
            output.choose_run(space, None if job is None else space.job(job), run)
            stopped = manual_runs.kill_run(space, run)
        elif job is not None:
            stopped = manual_runs.kill_job(space, job)
        else:
            raise BadInput("name a job, or a run with --run.")
        for warning in manual_runs.out_of_reach(space, stopped):
            terminal.warn(warning)
    if as_json:
        terminal.say_json([run_to_json(each) for each in stopped])
        return
    for each in stopped:
        verb = "Stopping" if each.status in UNFINISHED else "Stopped"
        terminal.say(f"{verb} run {each.id} of {terminal.paint(each.job, 'bold')}.")
