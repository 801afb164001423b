"""`status` and `check`."""

from typing import Annotated, Any

import typer

from cronwise.cli.output import terminal
from cronwise.cli.output.health import daemon_state
from cronwise.cli.output.tables import print_fields, render
from cronwise.cli.parameters import Json, workspace
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted, printable
from cronwise.core.time.display import relative
from cronwise.core.time.instants import parse_instant
from cronwise.host.home import Home
from cronwise.host.units import Kind, Unit, unit_serving, unit_to_suggest
from cronwise.operations.insight import reports
from cronwise.operations.insight.check import check_scheduler, check_with_jobs
from cronwise.operations.insight.health import Health, scheduler_health

NO_DAEMON = 3


def status(as_json: Json = False) -> int:
    """It exits with 3 when no daemon is running. It exits with 1, and says why, when the daemon is
    frozen, stopping or outdated, cannot start runs, or is stalled by a full pool.

    $ cronwise status
    """
    with workspace() as space:
        health, overview, now = scheduler_health(space), reports.overview(space), space.clock()
    if as_json:
        terminal.say_json(health.to_json() | overview)
    else:
        _print_status(space.home, health, overview, now)
    return int(not health.is_healthy) if health.daemon else NO_DAEMON


def _print_status(home: Home, health: Health, overview: dict[str, Any], now: int) -> None:
    daemon, state = health.daemon, render(daemon_state(health))
    unit = unit_serving(home, Kind.DAEMON)
    if daemon is None and unit:
        state += f": see `{unit.command('status')}`"
    elif daemon is None:
        state += f": try `{unit_to_suggest(home).command('install')}`"
    elif daemon["pid"]:
        since = relative(parse_instant(daemon["started_at"]), now)
        pool = counted(daemon["workers"], "worker")
        if "host" in daemon:
            state += f" on {printable(daemon['host'])}"
            pool = f"{counted(daemon['workers'], 'place')} on all workers"
        state += f", pid {daemon['pid']}, {pool}, started {since}"
    print_fields(
        [
            ("daemon", state),
            *(("problem", printable(str(each.problem))) for each in health.symptoms if daemon),
            *([("service", _describe_service(unit))] if unit else []),
            ("jobs", f"{overview['jobs']:,}"),
            ("runs", f"{overview['running']:,} running, {overview['queued']:,} queued"),
            *([("pool", printable(health.full_pool))] if health.full_pool else []),
            ("database", printable(overview["database"])),
        ]
    )


def _describe_service(unit: Unit) -> str:
    return f"installed as a {'system' if unit.system else 'user'} service"


def check(
    jobs: Annotated[
        list[str] | None,
        typer.Argument(metavar="JOB", help="Names or ids. Default: all active jobs."),
    ] = None,
    max_age: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="Each job must have succeeded within this time."),
    ] = None,
    scheduler: Annotated[
        bool, typer.Option("--scheduler", help="Check only the scheduler, and ignore jobs.")
    ] = False,
    as_json: Json = False,
) -> int:
    """It prints one line, for a monitoring system or a container's HEALTHCHECK. It exits with 1 if
    the scheduler is down, stalled or otherwise unhealthy, or if a job is failing, is blocked in its
    start, or has had no success within --max-age.

    $ cronwise check --scheduler
    $ cronwise check backup --max-age 26h
    """
    age = None if max_age is None else read_flag("max_age", kinds.duration(least=1), max_age)
    if scheduler and (jobs or age):
        terminal.warn("--scheduler ignores jobs, so JOB and --max-age do nothing.")
    with workspace() as space:
        verdict = check_scheduler(space) if scheduler else check_with_jobs(space, jobs or [], age)
    if as_json:
        terminal.say_json(verdict.to_json())
    else:
        word, colour = ("problem", "red") if verdict.complaints else ("ok", "green")
        terminal.say(f"{terminal.paint(word, colour)}: {printable(verdict.summary())}")
    return int(bool(verdict.complaints))
