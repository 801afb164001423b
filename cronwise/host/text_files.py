"""Reading text files, whichever Unicode encoding and line endings they were saved with."""

import json
import re
from typing import BinaryIO

from cronwise.core.errors import BadInput
from cronwise.core.text import printable


def read_limited(stream: BinaryIO, label: str, limit: int) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise BadInput(f"{printable(label)} is larger than the limit of {limit // 2**20} MiB.")
    return data


def decode_text(data: bytes, label: str) -> str:
    """The text, with LF line endings. Invalid bytes in a UTF-8 file are kept as surrogates."""
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, "surrogateescape" if "utf-8" in encoding else "strict")
    except UnicodeDecodeError as error:
        raise BadInput(f"{printable(label)} is not valid {encoding}: {error.reason}.") from error
    # Universal newlines would split a command at a CR that cron treats as part of it.
    return re.sub(r"\r\r*\n" if "\n" in text else "\r", "\n", text)
