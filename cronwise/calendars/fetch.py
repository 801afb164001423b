"""Reading an outside calendar. For the daemon, this runs as a process of its own."""

import json
import os
import sys
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from cronwise.core.errors import CronwiseError
from cronwise.core.text import from_bytes, to_bytes
from cronwise.formats.ics_events import LARGEST_CALENDAR
from cronwise.formats.ics_jobs import read_as_windows
from cronwise.host.http_client import download
from cronwise.host.system_clock import wall_clock
from cronwise.host.text_files import decode_text, read_limited

_TIMEOUT = 20.0


class Reading(NamedTuple):
    windows: str | None  # As JSON. None if it could not be read.
    error: str | None


def read_calendar(source: str, zone: str, copy: str, now: int) -> Reading:
    """`copy` is the file that holds a URL's last good answer."""
    try:
        if "://" in source:
            return _read_url(source, zone, copy, now)
        if not os.path.isfile(source):
            return Reading(None, "there is no such file")
        with open(source, "rb") as file:
            return _parse(read_limited(file, "it", LARGEST_CALENDAR), zone, now)
    except (CronwiseError, OSError) as error:
        return Reading(None, str(getattr(error, "strerror", error)).rstrip("."))


def _read_url(url: str, zone: str, copy: str, now: int) -> Reading:
    conditions: dict[str, str] = {}
    kept = ""
    with suppress(OSError, ValueError), open(copy) as file:
        digest, *rest = json.load(file)
        conditions, kept = rest if digest == _digest(url) else ({}, "")
    data, conditions = download(url, conditions, LARGEST_CALENDAR, _TIMEOUT)
    # Parse an unchanged calendar again, since the range of years to expand moves with time.
    reading = _parse(to_bytes(kept) if data is None else data, zone, now)
    if data is not None:
        _write(copy, [_digest(url), conditions, from_bytes(data)])
    return reading


def _digest(url: str) -> str:
    return sha256(to_bytes(url)).hexdigest()


def _parse(data: bytes, zone: str, now: int) -> Reading:
    windows, problems = read_as_windows(decode_text(data, "it"), zone, now)
    error = f"not all of it is avoided, as at {problems[0]}".rstrip(".") if problems else None
    return Reading(json.dumps(windows), error)


def _write(path: str, content: object) -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    draft = f"{path}.{os.getpid()}"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            json.dump(content, file)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def main() -> None:
    source, zone, copy, result = json.load(sys.stdin)
    _write(result, read_calendar(source, zone, copy, wall_clock()))


if __name__ == "__main__":
    main()
