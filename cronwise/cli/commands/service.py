"""`service install`, `service uninstall` and `service status`."""

from typing import Annotated

import typer

from cronwise.cli.commands.serve import Host, Names, Port, read_address, tell_how_to_log_in
from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_fields, render
from cronwise.cli.parameters import Json, workspace
from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.host.home import Home
from cronwise.operations.access.tokens import list_tokens
from cronwise.operations.admin import service
from cronwise.operations.admin.service import Service
from cronwise.operations.admin.service_unit import render_unit, render_web_unit
from cronwise.operations.workspaces import daemon_warning

NOT_ACTIVE = 3

Web = Annotated[bool, typer.Option("--web", help="Act on the web server's service.")]


def install(
    only_print: Annotated[
        bool, typer.Option("--print", help="Only print the unit, and change nothing.")
    ] = False,
    web: Web = False,
    host: Host = None,
    port: Port = None,
    names: Names = None,
    as_json: Json = False,
) -> None:
    """The service runs this installation of cronwise, with the same folders as the current shell.
    Run the command again after an upgrade: it restarts the daemon, and running jobs continue. With
    --web it installs a separate service for the web server, and takes the options of `cronwise
    serve`.

    $ cronwise service install
    $ cronwise service install --web --port 9000
    $ cronwise service install --print
    """
    home = Home.locate()
    if only_print and as_json:
        raise BadInput("--print shows the unit, which is not JSON.", "Give just one of the two.")
    if not web and (host or port or names):
        raise BadInput("--host, --port and --allow-host are for the web server.", "Add --web.")
    address = read_address(host, port, names) if web else None
    if address and not address.port:
        raise BadInput("--port: a service needs a fixed port, so it cannot be 0.")
    name, unit = _name(web), render_web_unit(home, address) if address else render_unit(home)
    if only_print:
        terminal.say(unit.rstrip("\n"))
        return
    found, warnings = service.install_service(home, name, unit)
    if as_json:
        terminal.say_json(found._asdict())
    else:
        terminal.say(f"Installed {printable(found.unit)}.")
        if found.state == "active":
            doing = f"It serves {address.url}" if address else "The daemon is running"
            terminal.say(f"{doing}. Its log: {service.journal(name)} -f")
    if address:
        with workspace() as space:
            tell_how_to_log_in(as_json or bool(list_tokens(space)))
            warnings += filter(None, (address.warning(), daemon_warning(space)))
    for warning in warnings:
        terminal.warn(warning)


def _name(web: bool) -> str:
    return service.WEB if web else service.DAEMON


def uninstall(web: Web = False, as_json: Json = False) -> None:
    """Jobs, history and logs are kept, and a run that has already started continues to its end.

    $ cronwise service uninstall
    """
    before = service.uninstall_service(_name(web))
    if as_json:
        terminal.say_json(service.inspect_service(_name(web))._asdict())
    elif before.installed:
        terminal.say(f"Removed {printable(before.unit)}. Jobs and their history stay.")
    else:
        terminal.note("The service is not installed.")
    if before.installed and not before.systemd:
        terminal.warn("systemd does not answer, so nothing was stopped. See `cronwise status`.")
    if not web and service.inspect_service(service.WEB).installed:
        terminal.note("The web server's service stays. --web removes that.")


def status(web: Web = False, as_json: Json = False) -> int:
    """It exits with 3 unless the service is active.

    $ cronwise service status
    """
    found = service.inspect_service(_name(web))
    if as_json:
        terminal.say_json(found._asdict())
    else:
        print_fields(_fields(_name(web), found))
    for warning in service.service_warnings(Home.locate(), _name(web), found):
        terminal.warn(warning)
    return 0 if found.state == "active" else NOT_ACTIVE


def _fields(name: str, found: Service) -> list[tuple[str, str]]:
    fix = f"try `{service.install_command(name)}`"
    if found.state == "active":
        state = f"{render(Cell('active', 'green'))}, pid {found.pid}"
    elif not found.installed:
        return [("service", f"{render(Cell('not installed', 'red'))}: {fix}")]
    elif found.state in (None, "inactive"):
        state = render(Cell("not running", "red")) + (f": {fix}" if found.systemd else "")
    else:
        state = f"{render(Cell(found.state or '', 'red'))}: see `{service.journal(name)}`"
    fields = [("service", state)]
    if found.systemd:
        start = "at boot" if found.lingering else "at login"
        fields.append(("starts", start if found.enabled else "only by hand"))
    if found.installed:
        fields.append(("unit", printable(found.unit)))
    if found.database:
        fields.append(("database", printable(found.database)))
    return fields
