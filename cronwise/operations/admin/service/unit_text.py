"""The text of the systemd units that run this installation's daemon, web server and worker."""

import os
import re
import sys

from cronwise.core.errors import BadInput
from cronwise.core.text import printable, quoted
from cronwise.host.home import Home
from cronwise.host.listen_address import Address
from cronwise.host.units import DATABASE_LINE, PRIVATE_LINE, VERSION_LINE, Kind, Unit
from cronwise.operations.admin.service import environment

# Raise one when its unit changes so much that users should install it again.
VERSIONS = {Kind.DAEMON: 2, Kind.WEB: 1, Kind.WORKER: 1}

_DESCRIPTIONS = {
    Kind.DAEMON: "job scheduler",
    Kind.WEB: "dashboard and HTTP API",
    Kind.WORKER: "cluster worker",
}
_SYSTEM_TARGETS = "network.target nss-user-lookup.target remote-fs.target time-set.target"

_UNIT = """\
# `cronwise service install` overwrites this file. To change it: {edit}
{database}
{version}

[Unit]
Description=cronwise {description}
After={after}
# Never give up: a full disk or a half-done upgrade can outlast any number of tries.
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={command}
{environment}
SyslogIdentifier={name}
Restart=on-failure
RestartSec=5
# Leaves time to migrate a large database.
TimeoutStartSec=300
{settings}
[Install]
WantedBy={target}
"""

_DAEMON = """\
ExecReload=/bin/sh -c "kill -HUP ${MAINPID}"
WatchdogSec=60
"""

_WORKER = """\
WatchdogSec=20
# A worker waits for its jobs when it stops, since their leases would expire without it.
TimeoutStopSec=infinity
"""

# Never add Delegate=. With KillMode=process, a restart during a job then fails with 219/CGROUP.
_FOR_JOBS = """\
UMask={umask:04o}
# Jobs outlive this process, so a stop or restart signals it alone.
KillMode=process
# Jobs may share this unit: one that runs out of memory or forks a lot must not stop the rest.
OOMPolicy=continue
TasksMax=infinity
# Busy jobs must not starve the process that starts the others.
CPUWeight=1000
MemoryLow=64M
"""


def daemon_unit(home: Home, unit: Unit) -> str:
    return _render(home, unit, "daemon --drain 0", _DAEMON + _for_jobs())


def web_unit(home: Home, unit: Unit, address: Address) -> str:
    names = "".join(f" --allow-host {name}" for name in address.names)
    return _render(home, unit, f"serve --host {address.host} --port {address.port}{names}", "")


def worker_unit(home: Home, unit: Unit, queues: list[str]) -> str:
    options = "".join(f" --queue {_word(queue)}" for queue in queues)
    return _render(home, unit, f"worker{options}", _WORKER + _for_jobs())


def _render(home: Home, unit: Unit, arguments: str, settings: str) -> str:
    return _UNIT.format(
        edit=f"systemctl{'' if unit.system else ' --user'} edit {unit.kind}",
        database=DATABASE_LINE + printable(home.database),
        version=f"{VERSION_LINE}{VERSIONS[unit.kind]}",
        description=_DESCRIPTIONS[unit.kind],
        after=f"dbus.socket {_SYSTEM_TARGETS}" if unit.system else "dbus.socket",
        command=_command(arguments),
        environment="\n".join(_environment(home, unit)),
        name=unit.kind,
        settings=settings,
        target=unit.target,
    )


def _for_jobs() -> str:
    umask = os.umask(0o077)
    os.umask(umask)
    return _FOR_JOBS.format(umask=umask)


def _command(arguments: str) -> str:
    # Do not resolve the link, since the interpreter behind a venv lacks our packages. Nor use the
    # `cronwise` script, as pip writes a bad first line in a folder with `$` or quotes.
    python = os.path.abspath(sys.executable)
    start = _word(python.replace("$", "$$"))
    if re.search(r"""[$"'\\*?\[]""", python):
        # systemd refuses or misreads these in a program's name, but not in an argument.
        start = f"""/bin/sh -c 'exec "$$@"' sh {start}"""
    return f"{start} -P -m cronwise {arguments}"


def _environment(home: Home, unit: Unit) -> list[str]:
    carried, unset = environment.folder_variables(home, unit)
    lines = ["User=root"] if unit.system else []  # Without it, jobs get no HOME, USER or SHELL.
    lines += [f"Environment={_word(f'{name}={value}')}" for name, value in carried.items()]
    if private := environment.private_variables(home):
        # The setting is a wildcard pattern, and takes no quotes.
        path = re.sub(r"[\\*?\[{]", r"\\\g<0>", _escape(environment.private_file(home, unit)))
        # Without its file, a cluster's service would run this machine's own jobs instead.
        optional = "" if home.url else "-"
        lines += [f"{PRIVATE_LINE}{', '.join(private)}.", f"EnvironmentFile={optional}{path}"]
    return [*lines, f"UnsetEnvironment={' '.join(unset)}"] if unset else lines


def _word(text: str) -> str:
    """Quote the text as systemd.syntax(7) specifies."""
    text = _escape(text)
    if re.fullmatch(r"[\w/.:=+@%-]+", text):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _escape(text: str) -> str:
    if printable(text) != text:
        raise BadInput(
            f"a systemd unit cannot hold {quoted(text)}.",
            "Use a folder whose name is UTF-8 and has no control characters.",
        )
    return text.replace("%", "%%")
