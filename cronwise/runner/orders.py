"""What a runner is told: to start a run, or to stop one. Each order is one line of JSON."""

import json
from typing import NamedTuple

RUN_KEY_VARIABLE = "CRONWISE_RUN_KEY"


class Start(NamedTuple):
    run: int  # Below zero for an errand, which to a runner is a run like any other.
    argv: list[str]
    cwd: str
    env: dict[str, str]  # Laid over the base.
    stdin: str | None
    timeout: int | None
    kill_after: int
    log_folder: str
    log_cap: int
    base_env: str = "daemon"
    user: str | None = None
    mail_to: str | None = None
    mail_on: str = "output"
    env_file: str | None = None
    secrets: dict[str, str] | None = None  # References, never values.
    lenient: bool = False  # It starts even without its folder, env file or secrets.


class Stop(NamedTuple):
    run: int
    kill_within: int | None = None  # Shortens the run's own time from TERM to KILL.


def encode_order(order: Start | Stop) -> bytes:
    return json.dumps([type(order).__name__, *order]).encode() + b"\n"


def decode_order(line: bytes) -> Start | Stop:
    kind, *values = json.loads(line)
    return Start(*values) if kind == "Start" else Stop(*values)
