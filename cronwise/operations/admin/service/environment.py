"""The variables that a service takes from the shell that installs it."""

import os
import re
from contextlib import suppress

import cronwise
from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.host.accounts import own_home
from cronwise.host.home import DATABASE_VARIABLE, HOME_VARIABLE, Home
from cronwise.host.units import Unit

_FOLDERS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_POSTGRES = ("PGPASSWORD", "PGSSLMODE")
_POSTGRES_FILES = ("PGPASSFILE", "PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY")


def folder_variables(home: Home, unit: Unit) -> tuple[dict[str, str], list[str]]:
    """What to set and to unset, so that the service finds the folders that this shell finds."""
    carried, unset = {HOME_VARIABLE: home.data}, []
    if not os.environ.get(HOME_VARIABLE):
        given = {name: os.environ.get(name, "") for name in _FOLDERS}
        carried = {name: folder for name, folder in given.items() if os.path.isabs(folder)}
        unset = [name for name in (HOME_VARIABLE, *given) if name not in carried]
        carried |= {"HOME": own_home()} if unit.system else {}
    search = [os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(":") if each]
    if os.path.dirname(cronwise.__path__[0]) in search:
        carried["PYTHONPATH"] = ":".join(search)
    return carried, unset


def private_variables(home: Home) -> dict[str, str]:
    """These may hold credentials, and `systemctl show` prints a unit's own variables to anyone."""
    files = _CERTIFICATES + (_POSTGRES_FILES if home.url else ())
    names = (*_PROXIES, *map(str.upper, _PROXIES), *files, *(_POSTGRES if home.url else ()))
    found = {name: os.environ[name] for name in names if os.environ.get(name)}
    found |= {name: _absolute(found[name]) for name in files if name in found}
    return found | ({DATABASE_VARIABLE: home.url} if home.url else {})


def private_file(home: Home, unit: Unit) -> str:
    return os.path.join(home.state, f"{unit.kind}.env")


def private_text(variables: dict[str, str]) -> str:
    for name, value in variables.items():
        if printable(value) != value:
            raise BadInput(
                f"{name} has a control character or is not UTF-8, so systemd cannot pass it on.",
                "Correct or unset it.",
            )
    return "".join(f"{name}={_quote(value)}\n" for name, value in variables.items())


def stored_variables(unit: Unit) -> dict[str, str]:
    """The private variables of the installed unit."""
    if (file := unit.read()) and (path := file.environment_file):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as private:
            found = re.findall(r'(?m)^(\w+)="(.*)"$', private.read())
            return {name: re.sub(r"\\(.)", r"\1", value) for name, value in found}
    return {}


def _quote(value: str) -> str:
    """As `EnvironmentFile=` in systemd.exec(5) specifies."""
    return '"' + re.sub(r'["\\`$]', r"\\\g<0>", value) + '"'


def _absolute(paths: str) -> str:
    """The service runs in another folder. What names no file may be a keyword, such as `system`."""
    return ":".join(
        os.path.abspath(each) if os.path.exists(each) else each for each in paths.split(":")
    )
