"""`service install`, `service uninstall` and `service status`."""

from typing import Annotated

import typer

from cronwise.cli import terminal
from cronwise.cli.parameters import Json
from cronwise.cli.tables import Cell, print_fields, render
from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.host.home import Home
from cronwise.operations import service
from cronwise.operations.service import Service
from cronwise.operations.service_unit import render_unit

NOT_ACTIVE = 3

_INSTALL = "try `cronwise service install`"


def install(
    only_print: Annotated[
        bool, typer.Option("--print", help="Only print the unit, and change nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """The service runs this installation of cronwise, on the folders that this shell uses. Run it
    again after an upgrade: that restarts the daemon, and running jobs go on.

    $ cronwise service install
    $ cronwise service install --print
    """
    home = Home.locate()
    if only_print and as_json:
        raise BadInput("--print shows the unit, which is not JSON. Give just one of the two.")
    if only_print:
        terminal.say(render_unit(home).rstrip("\n"))
        return
    found, warnings = service.install_service(home)
    if as_json:
        terminal.say_json(found._asdict())
    else:
        terminal.say(f"Installed {printable(found.unit)}.")
        if found.state == "active":
            terminal.say(f"The daemon is running. Its log: {service.JOURNAL} -f")
    for warning in warnings:
        terminal.warn(warning)


def uninstall(as_json: Json = False) -> None:
    """Jobs, history and logs stay, and a run that has started goes on to its end.

    $ cronwise service uninstall
    """
    before = service.uninstall_service()
    if as_json:
        terminal.say_json(service.inspect_service()._asdict())
    elif before.installed:
        terminal.say(f"Removed {printable(before.unit)}. Jobs and their history stay.")
    else:
        terminal.note("The service is not installed.")
    if before.installed and not before.systemd:
        terminal.warn("systemd does not answer, so nothing was stopped. See `cronwise status`.")


def status(as_json: Json = False) -> int:
    """It exits with 3 unless the service is active.

    $ cronwise service status
    """
    found = service.inspect_service()
    if as_json:
        terminal.say_json(found._asdict())
    else:
        print_fields(_fields(found))
    for warning in service.service_warnings(Home.locate(), found):
        terminal.warn(warning)
    return 0 if found.state == "active" else NOT_ACTIVE


def _fields(found: Service) -> list[tuple[str, str]]:
    if found.state == "active":
        state = f"{render(Cell('active', 'green'))}, pid {found.pid}"
    elif not found.installed:
        return [("service", f"{render(Cell('not installed', 'red'))}: {_INSTALL}")]
    elif found.state in (None, "inactive"):
        state = render(Cell("not running", "red")) + (f": {_INSTALL}" if found.systemd else "")
    else:
        state = f"{render(Cell(found.state or '', 'red'))}: see `{service.JOURNAL}`"
    fields = [("service", state)]
    if found.systemd:
        start = "at boot" if found.lingering else "at login"
        fields.append(("starts", start if found.enabled else "only by hand"))
    if found.installed:
        fields.append(("unit", printable(found.unit)))
    if found.database:
        fields.append(("database", printable(found.database)))
    return fields
