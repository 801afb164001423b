"""The text of the systemd units that run this installation's daemon and web server."""

import os
import re
import sys

import cronwise
from cronwise.core.errors import BadInput
from cronwise.core.text import printable, quoted
from cronwise.host.home import DATABASE_VARIABLE, HOME_VARIABLE, Home
from cronwise.host.listen_address import Address

_FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_DATABASE = "# Database: "

_UNIT = """\
# `cronwise service install` overwrites this file. To change it: systemctl --user edit cronwise
{database}

[Unit]
Description=cronwise job scheduler
# Never give up: a full disk or a half-done upgrade can outlast any number of tries.
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={command}
ExecReload=/bin/sh -c "kill -HUP ${{MAINPID}}"
{environment}
UMask={umask:04o}
SyslogIdentifier=cronwise
Restart=on-failure
RestartSec=5
WatchdogSec=60
# Leaves time to migrate a large database.
TimeoutStartSec=300
# Jobs outlive the daemon, so a stop or restart signals it alone.
KillMode=process
# Jobs share this unit: one that runs out of memory or forks a lot must not stop the rest.
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
"""


_WEB_UNIT = """\
# `cronwise service install --web` overwrites this file.
# To change it: systemctl --user edit cronwise-web
{database}

[Unit]
Description=cronwise dashboard and HTTP API
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={command}
{environment}
SyslogIdentifier=cronwise-web
Restart=on-failure
RestartSec=5
TimeoutStartSec=300

[Install]
WantedBy=default.target
"""


def render_web_unit(home: Home, address: Address) -> str:
    names = (f"--allow-host {name}" for name in address.names)
    return _WEB_UNIT.format(
        database=_DATABASE + printable(home.database),
        command=_command(" ".join([f"serve --host {address.host} --port {address.port}", *names])),
        environment="\n".join(_environment(home)),
    )


def render_unit(home: Home) -> str:
    umask = os.umask(0o077)
    os.umask(umask)
    return _UNIT.format(
        database=_DATABASE + printable(home.database),
        command=_command("daemon --drain 0"),
        environment="\n".join(_environment(home)),
        umask=umask,
    )


def url_file(home: Home) -> str:
    return os.path.join(home.state, "database.env")


def url_assignment(home: Home) -> str:
    escaped = re.sub(r'["\\`$]', r"\\\g<0>", home.url or "")
    return f'{DATABASE_VARIABLE}="{escaped}"\n'


def database_of(unit: str) -> str | None:
    """Which database a unit serves, or None if we did not write it."""
    match = re.search(f"^{_DATABASE}(.*)", unit, re.MULTILINE)
    return match[1] if match else None


def _command(arguments: str) -> str:
    # Do not resolve the link, since the interpreter behind a venv lacks our packages. Do not use
    # the
    # `cronwise` script either, as pip writes a bad first line in a folder with `$` or quotes.
    python = os.path.abspath(sys.executable)
    start = _word(python.replace("$", "$$"))
    if re.search(r"""[$"'\\*?\[]""", python):
        # systemd refuses or misreads these in a program's name, but not in an argument.
        start = f"""/bin/sh -c 'exec "$$@"' sh {start}"""
    return f"{start} -P -m cronwise {arguments}"


def _environment(home: Home) -> list[str]:
    """The service must find the folders that this shell finds, whatever its manager has set."""
    carried, unset = {HOME_VARIABLE: home.data}, []
    if not os.environ.get(HOME_VARIABLE):
        given = {name: os.environ.get(name, "") for name in _FOLDER_VARIABLES}
        carried = {name: folder for name, folder in given.items() if os.path.isabs(folder)}
        unset = [name for name in (HOME_VARIABLE, *given) if name not in carried]
    search = [os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(":") if each]
    if os.path.dirname(cronwise.__path__[0]) in search:
        carried["PYTHONPATH"] = ":".join(search)
    lines = [f"Environment={_word(f'{name}={value}')}" for name, value in carried.items()]
    if home.url:  # Keep the URL out of the unit, which `systemctl show` prints to anyone.
        lines.append(f"EnvironmentFile={url_file(home).replace('%', '%%')}")
    return [*lines, f"UnsetEnvironment={' '.join(unset)}"] if unset else lines


def _word(text: str) -> str:
    """Quote the text as systemd.syntax(7) specifies."""
    if printable(text) != text:
        raise BadInput(
            f"a systemd unit cannot hold {quoted(text)}.",
            "Use a folder whose name is UTF-8 and has no control characters.",
        )
    text = text.replace("%", "%%")
    if re.fullmatch(r"[\w/.:=+@%-]+", text):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
