"""What `doctor` finds out about the systemd services."""

from collections.abc import Iterator

from cronwise.host import systemd
from cronwise.host.home import Home
from cronwise.host.units import Kind, Unit, unit_serving, unit_to_suggest
from cronwise.operations.admin.service import state
from cronwise.operations.admin.service.state import Service
from cronwise.operations.insight.findings import OK, PROBLEM, WARNING, Finding

_SUBJECTS = {Kind.DAEMON: "", Kind.WEB: "the web server's: ", Kind.WORKER: "the worker's: "}


def examine_services(home: Home) -> Iterator[Finding]:
    units = {kind: unit for kind in Kind if (unit := unit_serving(home, kind))}
    if not home.url:  # A cluster's daemon may well be on another machine.
        own = Unit(Kind.DAEMON, system=False)
        units = {Kind.DAEMON: own if own.read() else unit_to_suggest(home)} | units
    lingering = None
    for unit in units.values():
        service = state.inspect_service(unit)
        for finding in _findings(home, unit, service):
            yield finding._replace(message=_SUBJECTS[unit.kind] + finding.message)
        if service.installed and service.lingering is not None:
            lingering = service.lingering
    if lingering:
        yield Finding("lingering", OK, "on")
    elif lingering is not None:
        message = "off, so jobs run only while you are logged in"
        yield Finding("lingering", PROBLEM, message, f"Run `{systemd.linger_command()}`.")


def _findings(home: Home, unit: Unit, service: Service) -> Iterator[Finding]:
    install = f"Run `{unit.install_command()}`."
    if not (service.systemd or systemd.is_booted()):
        yield Finding("service", OK, "systemd is not in use here, so lingering does not matter")
        return
    if not service.installed:
        message = "not installed, so nothing restarts the daemon"
        if not unit.system and Unit(unit.kind, system=True).read():
            message += ". The system service runs only root's jobs, which `sudo cronwise` shows"
        yield Finding("service", WARNING, message, install)
    elif not service.systemd:
        yield Finding.of("service", state.no_manager(unit))
    elif service.state != "active" or not service.enabled:
        words = f"{service.state}, and {'enabled' if service.enabled else 'not enabled'}"
        yield Finding("service", PROBLEM, words, f"{install} `{unit.journal_command}` has its log.")
    elif conflict := state.conflict(home, unit, service):
        yield Finding.of("service", conflict)
    else:
        yield Finding("service", OK, "active, and enabled" + " as a system service" * unit.system)
    for reason in state.reasons_to_install_again(home, unit, service):
        yield Finding("service", WARNING, reason.message, reason.fix)
