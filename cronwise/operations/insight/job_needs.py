"""Whether jobs' folders, programs, accounts and secrets are there. Any of them may never answer."""

import os
from collections.abc import Iterator
from functools import partial

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.text import printable, quoted, to_bytes
from cronwise.host.accounts import account_problem, own_name
from cronwise.host.patience import OutOfTime, Patience
from cronwise.host.probe import NoAnswer, probe
from cronwise.operations.insight.findings import PROBLEM, WARNING, Finding
from cronwise.operations.jobs.warnings import first_program, obstacles
from cronwise.runner.secrets import Unreadable, read_env_file, read_secret

# Seconds.
_SECRET_TIMEOUT = 10.0
_TOTAL_TIMEOUT = 60.0


def examine_needs(specs: dict[str, JobSpec]) -> dict[str, list[Finding]]:
    """The findings for each of these jobs, by name."""
    try:
        return probe(partial(_examine_all, specs), _TOTAL_TIMEOUT + 2 * _SECRET_TIMEOUT)
    except NoAnswer:
        message = "the check of its folder, program and secrets did not answer"
        return {name: [Finding("job", PROBLEM, message, "Check its mounts.")] for name in specs}


def _examine_all(specs: dict[str, JobSpec]) -> dict[str, list[Finding]]:
    patience = Patience(_TOTAL_TIMEOUT)
    return {name: list(_examine_one(patience, name, spec)) for name, spec in specs.items()}


def _examine_one(patience: Patience, name: str, spec: JobSpec) -> Iterator[Finding]:
    try:
        if spec.user:
            ask = partial(account_problem, spec.user)
            what = f"the lookup of the account {quoted(spec.user)}"
            if problem := patience.ask(what, ("account", spec.user), ask):
                fix = f"Create the account, or run `cronwise edit {name} --unset user`."
                yield Finding.of("job", problem, fix)
        if not spec.flow:
            _reach_folder_and_programs(patience, spec)
        what = "the file system with its folder or program"
        for obstacle in patience.ask(what, ("job", name), lambda: list(obstacles(spec, name))):
            yield Finding.of("job", obstacle)
        _read_secrets(patience, spec)
    except Unreadable as error:
        fix = f"Make it readable, or name another source with `cronwise edit {name}`."
        yield Finding("job", PROBLEM, str(error), fix)
    except NoAnswer as error:
        fix = f"Runs would wait for it too. Repair it, or avoid it with `cronwise edit {name}`."
        yield Finding.of("job", error, fix)
    except OutOfTime:
        message = f"not checked, as other jobs' checks took {_TOTAL_TIMEOUT:g} seconds"
        yield Finding("job", WARNING, message, "Fix the other problems, and try again.")


def _reach_folder_and_programs(patience: Patience, spec: JobSpec) -> None:
    folder = spec.cwd or "/"
    patience.reach(folder)
    for program in filter(None, (spec.shell, first_program(spec))):
        if "/" in program:
            what = f"the lookup of the home folder in {quoted(program)}"
            path = patience.ask(what, ("home", program), partial(os.path.expanduser, program))
            patience.reach(os.path.join(folder, path))
            continue
        # Like the shell, it never looks beyond the folder that has the program.
        for place in spec.env.get("PATH", os.environ.get("PATH", os.defpath)).split(":"):
            patience.reach(os.path.join(folder, place))
            path = os.path.join(folder, place, program)
            if patience.ask(printable(path), ("program", path), partial(os.access, path, os.X_OK)):
                break


def _read_secrets(patience: Patience, spec: JobSpec) -> None:
    """A `cmd:` secret is run only if we are the account that the job would run it as."""
    if not spec.secret and not spec.env_file:
        return
    env = dict(os.environb) | {to_bytes(k): to_bytes(v) for k, v in spec.env.items()}
    if file := spec.env_file:
        patience.reach(file)
        what = f"the env file {printable(file)}"
        env |= patience.ask(what, ("env file", file), partial(read_env_file, file))
    folder = spec.cwd or "/"
    patience.reach(folder)
    if not patience.ask(printable(folder), ("folder", folder), partial(os.path.isdir, folder)):
        folder = "/"
    found: list[bytes] = []
    for name, reference in spec.secret.items():
        read = partial(read_secret, name, reference, env, found, folder)
        if reference.startswith("file:"):
            patience.reach(path := reference.removeprefix("file:"))
            what = f"the secret file {printable(path)}"
            found.append(patience.ask(what, (name, reference), read))
        elif spec.user in (None, own_name()):
            key = name, reference, folder, frozenset(env.items()), tuple(found)
            what = f"the command for the secret {quoted(name)}"
            found.append(patience.ask(what, key, read, _SECRET_TIMEOUT))
