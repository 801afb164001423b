"""Reading a job's env file and secrets. It can be slow, so only the launcher and `doctor` do."""

import subprocess
from collections.abc import Iterable, Mapping

from cronwise.core.errors import CronwiseError
from cronwise.core.model.unit_env_files import UnitEnvFile, unit_env_files
from cronwise.core.text import from_bytes, printable, quoted, to_bytes
from cronwise.host.text_files import decode_text
from cronwise.host.unit_environment import read_unit_environment
from cronwise.runner.env_files import BadLine, parse_env
from cronwise.runner.masking import Masker

LARGEST = 64 * 1024  # Linux takes at most 128 KiB in one variable.
TIMEOUT = 60.0


class Unreadable(CronwiseError):
    """Its message never holds what was read."""


def read_env_file(path: str) -> dict[bytes, bytes]:
    if files := unit_env_files(path):
        return _read_unit_files(files)
    label = f"the env file {printable(path)}"
    try:
        return parse_env(decode_text(_read_file(path, label, 16 * LARGEST), path))
    except CronwiseError as error:
        raise Unreadable(str(error).rstrip(".")) from None
    except BadLine as line:
        raise Unreadable(f"line {line.number} of {label} {line.problem}") from None


def _read_unit_files(files: list[UnitEnvFile]) -> dict[bytes, bytes]:
    try:
        variables = read_unit_environment(files)
    except CronwiseError as error:
        raise Unreadable(str(error).rstrip(".")) from None
    return {to_bytes(name): to_bytes(value) for name, value in variables.items()}


def read_secret(
    name: str,
    reference: str,
    environment: Mapping[bytes, bytes],
    others: Iterable[bytes],
    folder: str | None = None,
    timeout: float = TIMEOUT,
) -> bytes:
    """`others` are the job's secrets so far, which no error may quote."""
    source, _, place = reference.partition(":")
    label = f"the secret {quoted(name)}"
    if source == "file":
        value = _read_file(place, f"{label} from {printable(place)}", LARGEST)
    else:
        value = _ask(place, label, environment, others, folder, timeout)
    # Editors and `echo` add these, and no one means them.
    value = value.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")
    if not value or b"\0" in value or len(value) > LARGEST:
        raise Unreadable(f"{label} is empty, holds a NUL byte, or is over {LARGEST:,} bytes")
    return value


def _read_file(path: str, label: str, limit: int) -> bytes:
    try:
        with open(to_bytes(path), "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise Unreadable(f"cannot read {label}: {error.strerror}") from None
    if len(data) > limit:
        raise Unreadable(f"{label} is over {limit:,} bytes")
    return data


def _ask(
    command: str,
    label: str,
    env: Mapping[bytes, bytes],
    others: Iterable[bytes],
    folder: str | None,
    timeout: float,
) -> bytes:
    try:
        done = subprocess.run(
            [b"/bin/sh", b"-c", to_bytes(command)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=env,
            cwd=folder,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(f"the command for {label} took over {timeout:g} seconds") from None
    except OSError as error:
        raise Unreadable(f"cannot start the command for {label}: {error.strerror}") from None
    if done.returncode:
        complaint = Masker([done.stdout.strip(), *others]).mask(done.stderr, final=True).strip()
        last_line = printable(from_bytes(complaint.rpartition(b"\n")[2][:200]))
        how = f"exited {done.returncode}" if done.returncode > 0 else "was killed"
        raise Unreadable(f"the command for {label} {how}{last_line and f': {last_line}'}")
    return done.stdout
