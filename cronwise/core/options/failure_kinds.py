"""The kinds of value that the options for retries, alerts and secrets take."""

import re

from cronwise.core.errors import BadInput
from cronwise.core.model.unit_env_files import unit_env_files
from cronwise.core.options.kinds import ENVIRONMENT, FOLDER, Context, Kind, read_text
from cronwise.core.text import quoted
from cronwise.core.urls import masked_url

NOBODY = "none"
MOST_TARGETS = 16


def factor(least: float, most: float, metavar: str = "X") -> Kind:
    def read(value: object, _: Context) -> float:
        text = read_text(value).strip()
        if re.fullmatch(r"(\d{1,9}(\.\d*)?|\.\d+)%?", text):
            number = float(text.rstrip("%")) / (100 if text.endswith("%") else 1)
            if least <= number <= most:
                return number
        raise BadInput(f"{quoted(value)} is not a number from {least:g} to {most:g}.")

    return Kind(metavar, float, read)


def _read_exit_codes(value: object, _: Context) -> str | None:
    text = ",".join(map(read_text, value)) if isinstance(value, list) else read_text(value, 2000)
    codes: set[int] = set()
    for term in text.replace(",", " ").split():
        match = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", term)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= 255:
            raise BadInput(f"{quoted(term)} is not an exit code from 1 to 255, or a range of them.")
        codes.update(range(first, last + 1))
    return ",".join(map(str, sorted(codes))) or None


def _read_url(value: object, schemes: str, example: str) -> str:
    """An error never quotes the URL, since it may contain a password."""
    url = read_text(value, 4096).strip()
    if not re.fullmatch(rf"(?i:{schemes})://[^\x00-\x1f\x7f]*", url):
        raise BadInput(f"it is not a URL like {example}.")
    return url


def _read_targets(value: object, _: Context) -> list[str]:
    items = value if isinstance(value, list | tuple) else [value]
    targets: list[str] = []
    for item in items:
        if str(item).lower() == NOBODY:
            targets = [NOBODY]
        else:
            url = _read_url(item, r"[a-z0-9]{2,32}", "ntfy://my-topic")
            targets = [*(each for each in targets if each not in (NOBODY, url)), url]
    if len(targets) > MOST_TARGETS:
        raise BadInput(f"there can be at most {MOST_TARGETS} targets.")
    return targets


def _masked_targets(targets: list[str]) -> list[str]:
    return [url if url == NOBODY else masked_url(url) for url in targets]


def _read_ping(value: object, _: Context) -> str | None:
    if value == "":
        return None
    return _read_url(value, r"https?(?=://[^/\s]\S*$)", "https://hc.example.com/ping/ID")


def _read_secrets(value: object, context: Context) -> dict[str, str]:
    """An error never quotes the reference, in case it is the secret itself."""
    advice = "Write NAME=file:PATH or NAME=cmd:COMMAND, and never the value itself."
    try:
        secrets: dict[str, str] = ENVIRONMENT.read(value, context)
    except BadInput:
        raise BadInput("it is not a reference to a secret.", advice) from None
    for name, reference in secrets.items():
        source, _, place = reference.partition(":")
        if source.lower() not in ("file", "cmd") or not place.strip():
            raise BadInput(f"{quoted(name)} does not say where to read it.", advice)
        is_file = source.lower() == "file"
        secrets[name] = f"file:{FOLDER.read(place, context)}" if is_file else f"cmd:{place}"
    return secrets


def _codes(stored: str) -> list[int]:
    return [int(code) for code in stored.split(",")]


def _read_env_file(value: object, context: Context) -> str:
    text = read_text(value, 4096)
    return text if unit_env_files(text) else FOLDER.read(text, context)


EXIT_CODES = Kind("CODES", str, _read_exit_codes, _codes, shape=r"[0-9]+(,[0-9]+)*")
FILE = Kind("FILE", str, _read_env_file)
PING = Kind("URL", str, _read_ping, masked_url, masked_url)
SECRETS = Kind("K=SOURCE", dict, _read_secrets)
TARGETS = Kind("URL", list, _read_targets, _masked_targets, _masked_targets, adds_up=False)
