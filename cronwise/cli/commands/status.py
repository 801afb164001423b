"""`status`."""

from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_fields, render
from cronwise.cli.parameters import Json, workspace
from cronwise.core.text import counted, printable
from cronwise.core.time.display import relative
from cronwise.core.time.parsing import parse_time
from cronwise.operations.insight import reports

NO_DAEMON = 3


def status(as_json: Json = False) -> int:
    """It exits with 3 when no daemon is running.

    $ cronwise status
    """
    with workspace() as space:
        overview, now = reports.overview(space), space.clock()
    daemon = overview["daemon"]
    if as_json:
        terminal.say_json(overview)
        return 0 if daemon else NO_DAEMON
    state = render(Cell("not running", "red")) + ": try `cronwise service install`"
    if daemon:
        state = render(Cell("running", "green"))
    if daemon and daemon["pid"]:
        since = relative(parse_time(daemon["started_at"], "UTC", now), now)
        pool = counted(daemon["workers"], "worker")
        if "host" in daemon:
            state += f" on {printable(daemon['host'])}"
            pool = f"{counted(daemon['workers'], 'place')} on all workers"
        state += f", pid {daemon['pid']}, {pool}, started {since}"
    print_fields(
        [
            ("daemon", state),
            ("jobs", f"{overview['jobs']:,}"),
            ("runs", f"{overview['running']:,} running, {overview['queued']:,} queued"),
            ("database", printable(overview["database"])),
        ]
    )
    return 0 if daemon else NO_DAEMON
