"""The options that say what a timer's job runs, and how."""

import shlex
from collections.abc import Iterator

from cronwise.core.errors import BadInput
from cronwise.core.text import printable, quoted
from cronwise.formats.parsed import Note
from cronwise.formats.systemd.commands import Command, CommandReader, exit_codes, shell_line, tool
from cronwise.formats.systemd.environment import read_account, read_environment
from cronwise.formats.systemd.limits import process_limits, read_limits
from cronwise.formats.systemd.manager import Manager
from cronwise.formats.systemd.schedule import Options
from cronwise.formats.systemd.specifiers import expand_specifiers
from cronwise.formats.systemd.unit import Setting, Unit
from cronwise.formats.systemd.values import boolean
from cronwise.host.accounts import find_account, own_name

_TYPES = ("oneshot", "simple", "exec", "idle")
_LOGS = ("journal", "syslog", "kmsg")
_REDIRECTIONS = {"append": ">>", "truncate": ">", "file": "<>"}


def read_service(
    service: Unit, manager: Manager, user: str | None, at_boot: bool, wait: int
) -> Options:
    account = read_account(service, manager, user)
    options, variables = read_environment(service, manager, account)
    is_oneshot = _is_oneshot(service, at_boot)
    is_other = account != manager.account
    reader = CommandReader(service, manager, is_other, variables, bool(options["env_file"]))
    commands = _commands(service, reader, is_oneshot)
    if len(commands) > 1:
        _review_env_files(service)
    options["cwd"], entering = _folder(service, manager, account)
    steps = [f"{tool('sleep')} {wait / 1000:.3f}".rstrip("0").rstrip(".")] if wait else []
    steps += [*entering, *process_limits(service), *_redirections(service, manager, is_other)]
    options["command"] = shell_line(steps, commands, reader.splits_variables) if commands else ""
    options["user"] = None if account == own_name() else account
    return options | read_limits(service, is_oneshot, len(commands) > 1, wait)


def _is_oneshot(service: Unit, at_boot: bool) -> bool:
    kind, remains = service.last("Type"), service.last("RemainAfterExit")
    if kind and kind.value not in _TYPES:
        service.refuse(
            kind,
            f"{quoted(kind.value)} has no equivalent, since a run lasts as long as its command. "
            "If the program can stay in the foreground, use Type=oneshot in a copy.",
        )
    if remains:
        with service.reading(remains):
            if boolean(remains.value) and (not at_boot or service.every("ExecStop")):
                raise BadInput(
                    "it keeps the service active, so the timer starts it only once after a boot.",
                    "To run it at each of the timer's times, delete the line in a copy.",
                )
    return bool(kind and kind.value == "oneshot")


def _commands(service: Unit, reader: CommandReader, is_oneshot: bool) -> list[Command]:
    before, main = reader.commands("ExecStartPre"), reader.commands("ExecStart")
    if not (starts := service.every("ExecStart")):
        message = "it has no ExecStart= in [Service], so there is nothing to run."
        service.parsed.errors.append(Note(None, message, printable(service.path)))
    elif len(main) > 1 and not is_oneshot:
        service.refuse(starts[-1], "gives a second command, which needs Type=oneshot.")
    good_codes: set[int] = set()
    for setting in service.every("SuccessExitStatus"):
        with service.reading(setting):
            good_codes.update(exit_codes(setting.value))
            service.warn(setting, "is kept, and the run's exit code is then recorded as 0.")
    for setting in [] if is_oneshot else service.every("ExecStartPost"):
        service.warn(setting, "now runs after ExecStart= has succeeded, and not beside it.")
    for setting in service.every("ExecStop"):
        service.warn(setting, "now runs only after a success, and not when a run is stopped.")
    main = [each._replace(good_codes=tuple(sorted(good_codes))) for each in main]
    return before + main + reader.commands("ExecStartPost") + reader.commands("ExecStop")


def _review_env_files(service: Unit) -> None:
    """systemd reads them again for each command, so one command can write them for the next."""
    for setting in service.every("EnvironmentFile"):
        once = "is read only once, before the first command"
        if setting.value.removeprefix("-").startswith(("/run/", "/var/run/", "%t/")):
            fix = "Put the commands in a script that reads it, in a copy of the service."
            service.refuse(setting, f"{once}, but in /run it is probably written by one. {fix}")
        else:
            service.warn(setting, f"{once}, and not again for each.")


def _folder(service: Unit, manager: Manager, account: str) -> tuple[str, list[str]]:
    """The working folder, and the step that enters one that may be missing."""
    default = manager.home if manager.is_user else "/"
    if setting := service.last("WorkingDirectory"):
        with service.reading(setting):
            if (written := setting.value.removeprefix("-")) != "~":
                folder = _path(written, service, manager)
            elif account == manager.account:
                folder = manager.home
            elif entry := find_account(account):
                folder = entry.pw_dir
            else:
                raise BadInput(f"there is no account {quoted(account)} on this machine.")
            if written == setting.value:
                return folder, []
            return "/", [f"{{ cd {shlex.quote(folder)} 2>/dev/null || true; }}"]
    return default, []


def _redirections(service: Unit, manager: Manager, is_other_account: bool) -> Iterator[str]:
    """The job's log takes the journal's place."""

    def target(setting: Setting | None) -> str | None:
        if setting is None or setting.value.removesuffix("+console") in _LOGS:
            return None
        if setting.value in ("null", "inherit"):  # Output inherits the input, which is null.
            return ">/dev/null"
        with service.reading(setting):
            kind, _, path = setting.value.partition(":")
            if kind not in _REDIRECTIONS:
                raise BadInput(f"a job's output cannot go to {quoted(setting.value)}.")
            if is_other_account:
                service.warn(setting, "is now opened by the job's account, which must be able to.")
            return _REDIRECTIONS[kind] + shlex.quote(_path(path, service, manager))
        return None

    error_setting = service.last("StandardError")
    output = target(service.last("StandardOutput"))
    follows = error_setting is None or error_setting.value == "inherit"
    error = output if follows else target(error_setting)
    words = [f"1{output}"] if output else []
    words += ["2>&1" if error == output else f"2{error}"] if error else []
    if words:
        yield " ".join(["exec", *words])


def _path(text: str, service: Unit, manager: Manager) -> str:
    path = expand_specifiers(text, service, manager)
    if not path.startswith("/") or "\0" in path:
        raise BadInput(f"{quoted(path)} is not an absolute path.")
    return path
