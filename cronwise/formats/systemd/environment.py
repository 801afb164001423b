"""The account, the variables and the env files of a service."""

import grp
import os
import pwd
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.model.unit_env_files import UnitEnvFile, as_reference
from cronwise.core.text import quoted
from cronwise.formats.systemd.commands import SEARCH_PATH
from cronwise.formats.systemd.manager import Manager
from cronwise.formats.systemd.schedule import Options, read_option
from cronwise.formats.systemd.specifiers import expand_specifiers
from cronwise.formats.systemd.unit import Unit
from cronwise.formats.systemd.values import split_words
from cronwise.host.accounts import find_account, own_name
from cronwise.host.unit_environment import VARIABLE_NAME, paths_of, read_unit_environment

_LOCALE_FILES = ("/etc/default/locale", "/etc/locale.conf")


class Environment(NamedTuple):
    options: Options
    variables: dict[str, str]  # With the present values from the env files.


def read_account(service: Unit, manager: Manager, override: str | None) -> str:
    name = manager.account
    if setting := service.last("User"):
        with service.reading(setting):
            name = expand_specifiers(setting.value, service, manager)
            with suppress(KeyError, ValueError, OverflowError):
                name = pwd.getpwuid(int(name)).pw_name
            read_option("user", name)
    name = override or name
    if setting := service.last("Group"):
        with service.reading(setting):
            if expand_specifiers(setting.value, service, manager) not in _main_group(name):
                raise BadInput(
                    f"a job has the groups of its account, and this is not {name}'s main one.",
                    "If being a member is enough, delete the line in a copy of the service.",
                )
    return name


def _main_group(user: str) -> list[str]:
    if (account := find_account(user)) is None:
        return [user]  # The missing account is reported by itself.
    with suppress(KeyError):
        return [str(account.pw_gid), grp.getgrgid(account.pw_gid).gr_name]
    return [str(account.pw_gid)]


def read_environment(service: Unit, manager: Manager, account: str) -> Environment:
    """A user's manager passes on its own environment, as the user's daemon does."""
    options, env = Options(), dict[str, str]()
    if not manager.is_user or account != own_name():
        options["base_env"], env = "cron", {"PATH": SEARCH_PATH} | _locale()
        if manager.is_user and account == manager.account:
            env["XDG_RUNTIME_DIR"] = manager.runtime_folder
    for setting in service.every("Environment"):
        with service.reading(setting):
            for word in split_words(setting.value):
                name, equals, value = expand_specifiers(word.text, service, manager).partition("=")
                if not (equals and VARIABLE_NAME.fullmatch(name)):
                    raise BadInput(
                        "one of its words is not of the form NAME=value.",
                        'Put a value with blanks in quotes: "NAME=two words".',
                    )
                env[name] = value
            read_option("env", env)
    files, from_files = _env_files(service, manager, account)
    options |= {"env": env, "env_file": as_reference(files) if files else None}
    return Environment(options, env | from_files)


def _locale() -> dict[str, str]:
    with suppress(BadInput):
        found = read_unit_environment(UnitEnvFile(path, True) for path in _LOCALE_FILES)
        return {name: value for name, value in found.items() if name.startswith(("LANG", "LC_"))}
    return {}


def _env_files(
    service: Unit, manager: Manager, account: str
) -> tuple[list[UnitEnvFile], dict[str, str]]:
    files, variables = [], dict[str, str]()
    for setting in service.every("EnvironmentFile"):
        with service.reading(setting):
            value = expand_specifiers(setting.value, service, manager)
            file = UnitEnvFile(value.removeprefix("-"), value.startswith("-"))
            if not file.pattern.startswith("/") or ":" in value or not value.isprintable():
                raise BadInput(f"{quoted(value)} is not an absolute path without a colon.")
            for path in paths_of(file):
                if os.path.exists(path) and not os.path.isfile(path):  # A pipe would block.
                    raise BadInput(f"{quoted(path)} is not a regular file.")
                if account != manager.account and _is_closed_to(account, path):
                    raise BadInput(
                        f"systemd reads {quoted(path)} as root, but a job reads it as {account}.",
                        f"Let {account} read it, for example with chgrp and chmod g+r.",
                    )
            files.append(file)
            try:
                variables |= read_unit_environment([file])
            except BadInput as error:
                service.warn(setting, f"will make runs fail for now: {error}")
    return files, variables


def _is_closed_to(user: str, path: str) -> bool:
    """Going by the mode bits of the file and the folders above it."""
    if (account := find_account(user)) is None or account.pw_uid == 0 or not os.path.exists(path):
        return False
    groups, file = os.getgrouplist(user, account.pw_gid), Path(path).resolve()
    for each in (file, *file.parents):
        status = each.stat()
        shift = 6 if status.st_uid == account.pw_uid else 3 if status.st_gid in groups else 0
        if not status.st_mode >> shift & (stat.S_IROTH if each == file else stat.S_IXOTH):
            return True
    return False
