"""`dead`, `retry`, `dismiss` and `notify test`."""

from typing import Annotated

import typer

from cronwise.cli.commands.run import WaitFlag, report_started
from cronwise.cli.output import terminal
from cronwise.cli.output.runs import print_runs
from cronwise.cli.parameters import Json, OptionalJob, workspace
from cronwise.core.errors import BadInput
from cronwise.core.text import counted, printable
from cronwise.operations.insight.reports import run_to_json
from cronwise.operations.runs import dead_letters, finding


def dead(job: OptionalJob = None, as_json: Json = False) -> None:
    """These runs are called dead letters, and the newest is listed first. Each is kept, with its
    log, until you retry or dismiss it.

    $ cronwise dead
    """
    with workspace() as space:
        found = dead_letters.list_dead(space, job)
        if as_json:
            terminal.say_json([run_to_json(run) for run in found])
        elif found:
            print_runs(found, space.system_zone(), space.clock(), with_job=job is None)
        else:
            terminal.note("No dead letters.")


def retry(
    run: Annotated[
        str,
        typer.Argument(
            metavar="RUN", help="The id of a run that failed, or a job's name for its latest run."
        ),
    ],
    downstream: Annotated[
        bool, typer.Option("--downstream", help="Then run the jobs that its failure skipped.")
    ] = False,
    wait: WaitFlag = False,
    as_json: Json = False,
) -> int:
    """The new attempt has the same slot and run key, and uses the job's current definition. If a
    retry is already waiting, that retry starts at once. The command waits and exits in the same way
    as `run`. With --downstream it resumes the run's flow, without repeating the runs that
    succeeded.

    $ cronwise retry backup --wait
    $ cronwise retry 42 --downstream
    """
    with workspace() as space:
        failed, reading = finding.run_for_retry(space, run)
        if reading:
            terminal.note(str(reading))
        attempt = dead_letters.retry_run(space, str(failed.id), downstream)
        is_alone = attempt.root is None and dead_letters.can_resume_flow(space, attempt)
        status = report_started(space, attempt, wait, as_json)
        if is_alone and not status:
            terminal.note(
                f"That retries only {attempt.job}, and leaves its flow unfinished. Once it has "
                f"succeeded, `cronwise retry {attempt.id} --downstream` runs the rest."
            )
        return status


def dismiss(
    runs: Annotated[list[str] | None, typer.Argument(metavar="RUN", help="Ids of runs.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Dismiss every dead letter.")] = False,
    job: Annotated[
        str | None, typer.Option("--job", metavar="JOB", help="Dismiss this job's dead letters.")
    ] = None,
    as_json: Json = False,
) -> None:
    """The run stays in the history, and can still be retried.

    $ cronwise dismiss 42
    $ cronwise dismiss --job probe
    """
    if bool(runs) == (everything or job is not None):
        raise BadInput("give either the ids that `cronwise dead` shows, or --job or --all.")
    with workspace() as space:
        dismissed = dead_letters.dismiss_runs(space, runs or [], job)
    if as_json:
        terminal.say_json([run_to_json(run) for run in dismissed])
    else:
        terminal.say(f"Dismissed {counted(len(dismissed), 'dead letter')}.")


def notify_test(
    target: Annotated[
        str | None,
        typer.Argument(metavar="JOB", help="A job whose targets to test, or an Apprise URL."),
    ] = None,
    as_json: Json = False,
) -> int:
    """Without an argument, it tests the targets in config.toml. The alert is sent immediately from
    this process, and the command exits with 1 if any target fails.

    $ cronwise notify test ntfy://my-topic
    $ cronwise notify test backup
    """
    from cronwise.operations.admin.alert_check import send_test_alert

    results = []
    with workspace() as space:
        for result in send_test_alert(space, target):
            results.append(result)
            if not result.sent:
                terminal.complain(printable(f"not sent to {result.target}: {result.error}."))
            elif not as_json:
                terminal.say(f"Sent to {printable(result.target)}.")
    if as_json:
        terminal.say_json([result._asdict() for result in results])
    return int(not all(result.sent for result in results))
