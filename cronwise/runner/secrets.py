"""Reading a job's env file and secrets. It can be slow, so only the launcher and `doctor` do."""

import re
import subprocess
from collections.abc import Iterable, Mapping

from cronwise.core.errors import CronwiseError
from cronwise.core.text import from_bytes, printable, quoted, to_bytes
from cronwise.host.text_files import decode_text
from cronwise.runner.masking import Masker

LARGEST = 64 * 1024  # Linux takes at most 128 KiB in one variable.
TIMEOUT = 60.0

_ASSIGNMENT = re.compile(
    r"""(?:export[ \t]+)?(?P<name>[A-Za-z_][\w.-]*)[ \t\xa0]*=[ \t\xa0]*
    (?: '(?P<literal>[^']*)' | "(?P<escaped>(?:[^"\\]|\\[\s\S])*)" | (?P<bare>(?!['"]).*?) )
    (?:[ \t\xa0]*(?<=[ \t\xa0'"])\#.*|[ \t\xa0]*)$""",
    re.VERBOSE | re.MULTILINE,
)
_FILLER = re.compile(r"(?:\s+|#.*)*")
_ESCAPES = {"n": "\n", "t": "\t", "\n": "", '"': '"', "\\": "\\", "$": "$", "`": "`"}


class Unreadable(CronwiseError):
    """Its message never holds what was read."""


def read_env_file(path: str) -> dict[bytes, bytes]:
    """`NAME=value` lines, as dotenv files, Docker and systemd have them. Nothing is expanded."""
    label = f"the env file {printable(path)}"
    try:
        text = decode_text(_read_file(path, label, 16 * LARGEST), path)
    except CronwiseError as error:
        raise Unreadable(str(error).rstrip(".")) from None
    variables, position = {}, 0
    while (position := _end_of_filler(text, position)) < len(text):
        match = _ASSIGNMENT.match(text, position)
        if not match or "\0" in match[0]:
            line = text.count("\n", 0, position) + 1
            raise Unreadable(f"line {line} of {label} is not of the form NAME=value")
        escaped = re.sub(r"\\([\s\S])", _unescape, match["escaped"] or "")
        value = match["literal"] or match["bare"] or escaped
        variables[to_bytes(match["name"])], position = to_bytes(value), match.end()
    return variables


def _end_of_filler(text: str, position: int) -> int:
    match = _FILLER.match(text, position)
    return match.end() if match else position


def _unescape(escape: re.Match[str]) -> str:
    return _ESCAPES.get(escape[1], escape[0])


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
