"""`dead`, `retry`, `dismiss` and `notify test`."""

from typing import Annotated

import typer

from cronwise.alerts.outbox import targets
from cronwise.cli.commands.list_show import print_runs
from cronwise.cli.commands.run import WaitFlag, report_started
from cronwise.cli.output import terminal
from cronwise.cli.parameters import Json, OptionalJob, workspace
from cronwise.core.errors import BadInput
from cronwise.core.model.alerts import Alert, Kind
from cronwise.core.options import failure_kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted, printable
from cronwise.core.urls import masked_url
from cronwise.operations.insight.reports import run_to_json
from cronwise.operations.runs import dead_letters


def dead(job: OptionalJob = None, as_json: Json = False) -> None:
    """Newest first. Each stays, with its log, until you retry or dismiss it.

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
    run: Annotated[str, typer.Argument(metavar="RUN", help="The id of a run that failed.")],
    downstream: Annotated[
        bool, typer.Option("--downstream", help="Then run what was skipped because of it.")
    ] = False,
    wait: WaitFlag = False,
    as_json: Json = False,
) -> int:
    """It keeps its slot and its run key, and uses the job as it is defined now. If a retry is
    already waiting, that starts at once. It waits and exits as `run` does. With --downstream it
    resumes the run's flow, and runs nothing again that has succeeded.

    $ cronwise retry 42 --wait
    $ cronwise retry 42 --downstream
    """
    with workspace() as space:
        return report_started(space, dead_letters.retry_run(space, run, downstream), wait, as_json)


def dismiss(
    runs: Annotated[list[str] | None, typer.Argument(metavar="RUN", help="Ids of runs.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every dead letter.")] = False,
    job: Annotated[
        str | None, typer.Option("--job", metavar="JOB", help="Every dead letter of this job.")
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
        typer.Argument(metavar="JOB", help="A job, for its targets, or else an Apprise URL."),
    ] = None,
    as_json: Json = False,
) -> int:
    """With no argument, it tries those in config.toml. It sends at once, from this shell, and
    exits with 1 if any target fails.

    $ cronwise notify test ntfy://my-topic
    $ cronwise notify test backup
    """
    from cronwise.alerts.senders import Undelivered, notify

    with workspace() as space:
        is_url = target is not None and not set(target).isdisjoint(":/@")
        job = None if target is None or is_url else space.job(target)
        urls = targets(space.config, job, "notify")
        if target is not None and is_url:
            urls = read_flag("notify", failure_kinds.TARGETS, target)
        reason = "you ran `cronwise notify test`"
        alert = Alert(Kind.TEST, job.name if job else "test", space.clock(), reason)
    if not urls:
        raise BadInput(
            "there is no target for --notify.", "Give a URL, or set `notify` in config.toml."
        )
    results = []
    for url in urls:
        error = None
        try:
            notify(url, alert)
        except Undelivered as cause:
            error = str(cause)
        results.append({"target": masked_url(url), "sent": error is None, "error": error})
        if error:
            terminal.complain(printable(f"not sent to {masked_url(url)}: {error}."))
        elif not as_json:
            terminal.say(f"Sent to {printable(masked_url(url))}.")
    if as_json:
        terminal.say_json(results)
    return int(not all(each["sent"] for each in results))
