"""What a runner is told: to start a run, or to stop one. Each order is one line of JSON."""

import json
import time
from typing import NamedTuple

RUN_KEY_VARIABLE = "CRONWISE_RUN_KEY"


class Limits(NamedTuple):
    nice: int | None
    ionice: str | None
    memory: int | None
    cpu: float | None


class Ahead(NamedTuple):
    """The terms of a run that was claimed before a worker was free for it."""

    workers: int  # It starts once its runner has fewer runs than this.
    claimed_at: int  # With the run's id, it identifies this claim.
    start_by: float  # By `since_boot`.


class Start(NamedTuple):
    run: int  # An `OrderId`. To a runner, a task is a run like any other.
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
    queue: str | None = None  # In a cluster, whose workers it is for. None for the sender's own.
    lease: float | None = None  # When it is stopped unless renewed, by `since_boot`.
    limits: Limits | None = None
    overrides: list[str] | None = None  # Names in `env` that win over the env file and secrets.
    ahead: Ahead | None = None


class Stop(NamedTuple):
    run: int
    kill_within: int | None = None  # Shortens the run's own time from TERM to KILL.


class Renew(NamedTuple):
    """Extends each lease that has not run out."""

    lease: float


class ExpectTerm(NamedTuple):
    """systemd is about to send TERM to every run."""

    why: str  # A `Stopping`.


Order = Start | Stop | Renew | ExpectTerm
_KINDS = {kind.__name__: kind for kind in (Start, Stop, Renew, ExpectTerm)}


def since_boot() -> float:
    """It is never stepped, and counts the time asleep, as the other machines' clocks do."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def encode_order(order: Order) -> bytes:
    return json.dumps([type(order).__name__, *order]).encode() + b"\n"


def decode_order(line: bytes) -> Order:
    kind, *values = json.loads(line)
    order: Order = _KINDS[kind](*values)
    if isinstance(order, Start) and order.limits:
        order = order._replace(limits=Limits(*order.limits))
    if isinstance(order, Start) and order.ahead:
        order = order._replace(ahead=Ahead(*order.ahead))
    return order
