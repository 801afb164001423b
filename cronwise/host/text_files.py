"""Reading files as people really save them."""

import codecs
import re
import tomllib
from typing import Any, BinaryIO

from cronwise.core.errors import BadInput
from cronwise.core.text import from_bytes, printable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_limited(stream: BinaryIO, label: str, limit: int) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise BadInput(f"{printable(label)} is larger than the limit of {limit // 2**20} MiB.")
    return data


def decode_text(data: bytes, label: str) -> str:
    """Text with plain newlines. Bytes that are not UTF-8 are kept, as surrogates."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and re.match(rb"([^\0]\0){4}|(\0[^\0]){4}", data):
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding) if encoding else from_bytes(data)
    except UnicodeDecodeError as error:
        raise BadInput(f"{printable(label)} is not valid {encoding}: {error.reason}.") from error
    return re.sub(r"\r+\n", "\n", text.lstrip("\ufeff")) if "\n" in text else _one_ending(text)


def _one_ending(text: str) -> str:
    """Without any LF, a CR can only be the line ending."""
    return text.lstrip("\ufeff").replace("\r", "\n")


def parse_toml(data: bytes, label: str) -> dict[str, Any]:
    text = decode_text(data, label)
    # Web pages indent and pad with no-break spaces. Before a line's first quote they are layout.
    if "\xa0" in text and '"""' not in text and "'''" not in text:
        text = re.sub(r"(?m)^[^\"'\n]+", lambda start: start[0].replace("\xa0", " "), text)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{printable(label)} is not valid TOML: {printable(str(error))}.") from error
