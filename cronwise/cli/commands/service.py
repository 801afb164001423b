"""`service install`, `service uninstall` and `service status`."""

import os
from typing import Annotated

import typer

from cronwise.cli.commands.cluster import Queues, read_queues, require_a_cluster
from cronwise.cli.commands.serve import Host, Names, Port, read_address, tell_how_to_log_in
from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_fields, render
from cronwise.cli.parameters import Json, workspace
from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.host.home import Home
from cronwise.host.listen_address import Address
from cronwise.host.units import Kind, Unit
from cronwise.operations.access.tokens import list_tokens
from cronwise.operations.admin.service import state, unit_text
from cronwise.operations.admin.service.install import (
    install_service,
    installed_units,
    uninstall_service,
)
from cronwise.operations.admin.service.links import zsh_folder
from cronwise.operations.admin.service.state import Service, inspect_service
from cronwise.operations.workspaces import daemon_warning

NOT_ACTIVE = 3

System = Annotated[
    bool, typer.Option("--system", help="Act on the system service, which runs as root.")
]
Web = Annotated[bool, typer.Option("--web", help="Act on the web server's service.")]
Worker = Annotated[bool, typer.Option("--worker", help="Act on a cluster worker's service.")]

_PROCESSES = {Kind.DAEMON: "daemon", Kind.WEB: "web server", Kind.WORKER: "worker"}


def install(
    only_print: Annotated[
        bool, typer.Option("--print", help="Only print the unit, and change nothing.")
    ] = False,
    system: System = False,
    web: Web = False,
    host: Host = None,
    port: Port = None,
    names: Names = None,
    worker: Worker = False,
    queues: Queues = None,
    as_json: Json = False,
) -> None:
    """The service runs this installation of cronwise, with the folders, proxies and certificates of
    the current shell. The command also links the man pages and the shells' completions. Run it
    again after an upgrade: it restarts the daemon, and running jobs continue.

    With --system, root installs a service that starts at boot and can run jobs as any account.
    With --web or --worker, it installs a separate service for the web server or for a cluster's
    worker.

    $ cronwise service install
    $ cronwise service install --system
    $ cronwise service install --web --port 9000
    $ cronwise service install --worker --queue gpu
    $ cronwise service install --print
    """
    home = Home.locate()
    unit = _unit(home, system, web, worker)
    if only_print and as_json:
        raise BadInput("--print shows the unit, which is not JSON.", "Give just one of the two.")
    if not web and (host or port or names):
        raise BadInput("--host, --port and --allow-host are for the web server.", "Add --web.")
    if queues and not worker:
        raise BadInput("--queue is for a cluster's worker.", "Add --worker.")
    address = read_address(host, port, names) if web else None
    text = _text(home, unit, address, queues)
    if only_print:
        terminal.say(text.rstrip("\n"))
        return
    had_zsh_folder = zsh_folder()
    _note_wait_for_jobs(unit)
    found, warnings = install_service(home, unit, text)
    if as_json:
        terminal.say_json(found._asdict())
    else:
        _print_installed(unit, found, address)
        if os.environ.get("SHELL", "").endswith("/zsh") and zsh_folder() != had_zsh_folder:
            terminal.note(f"For Tab completion, add {zsh_folder()} to zsh's fpath before compinit.")
    if address:
        with workspace() as space:
            tell_how_to_log_in(as_json or bool(list_tokens(space)))
            warnings += filter(None, (address.warning(), daemon_warning(space)))
    for warning in warnings:
        terminal.warn(warning)


def _unit(home: Home, system: bool, web: bool, worker: bool) -> Unit:
    if web and worker:
        raise BadInput("--web and --worker are separate services.", "Give just one of the two.")
    kind = Kind.WEB if web else Kind.WORKER if worker else Kind.DAEMON
    return state.choose_unit(home, kind, system)


def _text(home: Home, unit: Unit, address: Address | None, queues: list[str] | None) -> str:
    if address:
        if not address.port:
            raise BadInput("--port: a service needs a fixed port, so it cannot be 0.")
        return unit_text.web_unit(home, unit, address)
    if unit.kind == Kind.WORKER:
        require_a_cluster()
        return unit_text.worker_unit(home, unit, read_queues(queues))
    return unit_text.daemon_unit(home, unit)


def _note_wait_for_jobs(unit: Unit) -> None:
    if unit.kind == Kind.WORKER and inspect_service(unit).pid:
        terminal.note("The running worker stops once its jobs have finished.")


def _print_installed(unit: Unit, found: Service, address: Address | None) -> None:
    terminal.say(f"{'Installed' if found.systemd else 'Wrote'} {printable(found.unit)}.")
    if found.state == "active":
        doing = f"It serves {address.url}" if address else f"The {_PROCESSES[unit.kind]} is running"
        terminal.say(f"{doing}. Its log: {unit.journal_command} -f")


def uninstall(
    system: System = False, web: Web = False, worker: Worker = False, as_json: Json = False
) -> None:
    """Jobs, history and logs are kept, and a run that has already started continues to its end. The
    links to the man pages and completions are removed with the last service. If the service cannot
    be stopped, nothing is removed and the command exits with 1.

    $ cronwise service uninstall
    """
    home = Home.locate()
    unit = _unit(home, system, web, worker)
    _note_wait_for_jobs(unit)
    was_there = uninstall_service(home, unit)
    if as_json:
        terminal.say_json(inspect_service(unit)._asdict())
    elif was_there:
        terminal.say(f"Removed {printable(unit.path)}. Jobs and their history stay.")
        if not (web or worker):
            terminal.note("Runs that have started go on. `cronwise top` shows and can kill them.")
    else:
        terminal.note("The service is not installed.")
    others = installed_units(unit.system) if was_there else _in_other_manager(unit)
    for other in others:
        terminal.note(f"{_describe(other)} stays. `{other.command('uninstall')}` removes it.")


def status(
    system: System = False, web: Web = False, worker: Worker = False, as_json: Json = False
) -> int:
    """It says when the service should be installed again, and exits with 3 unless it is active.

    $ cronwise service status
    $ cronwise service status --system
    """
    home = Home.locate()
    unit = _unit(home, system, web, worker)
    found = inspect_service(unit)
    if as_json:
        terminal.say_json(found._asdict())
    else:
        print_fields(_fields(unit, found))
    for warning in state.service_warnings(home, unit, found):
        terminal.warn(warning)
    for other in [] if found.installed else _in_other_manager(unit):
        terminal.note(f"{_describe(other)} is installed. See `{other.command('status')}`.")
    return 0 if found.state == "active" else NOT_ACTIVE


def _in_other_manager(unit: Unit) -> list[Unit]:
    return [other for other in installed_units(not unit.system) if other.kind == unit.kind]


def _describe(unit: Unit) -> str:
    return f"The {_PROCESSES[unit.kind]}'s {'system' if unit.system else 'user'} service"


def _fields(unit: Unit, found: Service) -> list[tuple[str, str]]:
    fix = f"try `{unit.install_command()}`"
    if found.state == "active":
        words = f"{render(Cell('active', 'green'))}, pid {found.pid}"
    elif not found.installed:
        return [("service", f"{render(Cell('not installed', 'red'))}: {fix}")]
    elif found.state in (None, "inactive"):
        words = render(Cell("not running", "red")) + (f": {fix}" if found.systemd else "")
    else:
        words = f"{render(Cell(found.state or '', 'red'))}: see `{unit.journal_command}`"
    fields = [("service", words)]
    if found.systemd:
        start = "at boot" if found.system or found.lingering else "at login"
        fields.append(("starts", start if found.enabled else "only by hand"))
    if found.installed:
        fields.append(("unit", printable(found.unit)))
    if found.database:
        fields.append(("database", printable(found.database)))
    return fields
