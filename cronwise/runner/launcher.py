"""The first moments of a job whose start could block. It prepares, and then becomes the job.

It looks up the account, enters the folder, and reads the env file and secrets. Since it is the
job's own process, a slow step holds up no other job, and timeouts and kills reach it. Its plan and
its reports go through pipes, so neither shows in `ps`.
"""

import marshal
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from cronwise.core.errors import CronwiseError
from cronwise.core.model.outputs import OUTPUT_VARIABLE
from cronwise.core.text import from_bytes, printable, to_bytes

Plan = dict[str, Any]
# The kinds are `step`, `account`, `secret`, `not_limited` and `error`. See `launch_reports.py`.
Report = Callable[[str, Any], object]


def main_with_pipes() -> None:
    plan_pipe, report_pipe = map(int, sys.argv[-2:])
    os.set_inheritable(report_pipe, False)  # So it closes once the job has started.
    with open(plan_pipe, "rb") as file:
        plan = marshal.loads(file.read())
    with open(report_pipe, "wb") as reports:

        def report(kind: str, value: Any) -> None:
            reports.write(marshal.dumps((kind, value)).hex().encode() + b"\n")
            reports.flush()

        _launch(plan, report)


def main() -> None:
    """A runner of an earlier release passes one file, for its plan and then for one report."""
    channel, secrets = int(sys.argv[-1]), []
    plan = marshal.loads(os.pread(channel, os.fstat(channel).st_size, 0))
    os.ftruncate(channel, 0)
    os.set_inheritable(channel, False)

    def report(kind: str, value: Any) -> None:
        secrets.extend([value] if kind == "secret" else [])
        os.pwrite(channel, marshal.dumps((secrets, value if kind == "error" else None)), 0)

    _launch(plan, report)


def _launch(plan: Plan, report: Report) -> None:
    program = _shown(plan["argv"][0])
    try:
        # The job's account may be unable to read Python's files. `execvpe` needs `warnings`.
        import_module("cronwise.runner.secrets" if _has_secrets(plan) else "warnings")
        if (priority := plan.get("priority")) and priority != (None, None):
            from cronwise.runner.priority import set_priority

            for failure in set_priority(*priority):
                report("not_limited", failure)
        if switch := plan["switch"] if plan["switch"] is not None else _look_up(plan, report):
            # Before anything is read, or an account could link its secret to a file of root's.
            os.setgroups(switch["extra_groups"])
            os.setgid(switch["group"])
            os.setuid(switch["user"])
        _enter_folder(plan, report)
        environment = _environment(plan, report)
        report("step", (f"starting {program}", None))
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvpe(plan["argv"][0], plan["argv"], environment)
    except CronwiseError as error:
        report("error", str(error))
    except Exception as error:
        report("error", f"cannot start {program}: {getattr(error, 'strerror', error)}")
    os._exit(1)


def _look_up(plan: Plan, report: Report) -> dict[str, Any]:
    """Returns what switches to the job's account, and gives that account the job's files."""
    from cronwise.host.accounts import account_problem, find_account

    name, environment = plan["user"], plan["environment"]
    report("step", (f"looking up the account {printable(name)}", None))
    if (problem := account_problem(name)) or (account := find_account(name)) is None:
        raise CronwiseError(str(problem))
    if plan["sets_home"]:
        environment[b"HOME"] = to_bytes(account.pw_dir)
    uid, gid, switch, values_file = account.pw_uid, account.pw_gid, {}, None
    if uid != os.geteuid():
        switch = {"user": uid, "group": gid, "extra_groups": os.getgrouplist(name, gid)}
        # Otherwise the job could not open /dev/stdin or /dev/stderr.
        for pipe in (0, 1) if plan["has_input"] else (1,):
            os.fchown(pipe, uid, gid)
        if plan["has_values"] and (values_file := _values_file(uid, gid)):
            environment[OUTPUT_VARIABLE.encode()] = to_bytes(values_file)
    report("account", (switch, environment[b"HOME"], values_file))
    return switch


def _values_file(uid: int, gid: int) -> str | None:
    """Our own folders are closed to another account. Without this file, the job still runs."""
    path = f"/tmp/cronwise-{os.urandom(8).hex()}"
    with (
        suppress(OSError),
        open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)) as file,
    ):
        os.fchown(file.fileno(), uid, gid)
        return path
    return None


def _enter_folder(plan: Plan, report: Report) -> None:
    folder = f"the working folder {_shown(plan['cwd'])}"
    report("step", (f"entering {folder}", "cwd"))
    try:
        os.chdir(plan["cwd"])
    except OSError as error:
        if not plan["lenient"]:
            raise CronwiseError(f"cannot enter {folder}: {error.strerror}") from None


def _has_secrets(plan: Plan) -> bool:
    return bool(plan["env_file"] or plan["secrets"])


def _environment(plan: Plan, report: Report) -> dict[bytes, bytes]:
    environment: dict[bytes, bytes] = plan["environment"]
    if not _has_secrets(plan):
        return environment
    from cronwise.runner.secrets import Unreadable, read_env_file, read_secret

    facts = {name: value for name, value in environment.items() if name.startswith(b"CRONWISE_")}
    # A runner of the last release sends no overrides.
    facts |= {name: environment[name] for name in plan.get("overrides", ())}
    found: dict[bytes, bytes] = {}
    tolerated = [Unreadable] if plan["lenient"] else []
    if path := plan["env_file"]:
        report("step", (f"reading the env file {printable(path)[:300]}", "env_file"))
        with suppress(*tolerated):
            environment |= read_env_file(path)
    for name, reference in plan["secrets"].items():
        report("step", (f"reading the secret {name}", None))
        with suppress(*tolerated):
            found[to_bytes(name)] = read_secret(name, reference, environment, found.values())
            report("secret", found[to_bytes(name)])
    return environment | found | facts


def _shown(path: bytes) -> str:
    return printable(from_bytes(path))[:300]
