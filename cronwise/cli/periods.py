"""The flags `--since` and `--until`."""

from typing import Annotated

import typer

from cronwise.cli.parameters import time_context
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.options.period import Period, read_period
from cronwise.engine.workspace import Workspace

Since = Annotated[
    str | None,
    typer.Option("--since", metavar="TIME", help="From this time, or this long ago, such as 24h."),
]
Until = Annotated[
    str | None,
    typer.Option(
        "--until", metavar="TIME", help="Up to this time, or this long ago. A day is included."
    ),
]


def given_period(space: Workspace, since: str | None, until: str | None) -> Period:
    return read_period(since, until, time_context(space, None))


def given_limit(limit: str | None, since: str | None, default: int) -> int:
    """How many rows to list, or 0 for all. Whoever asks for a period expects the whole of it."""
    if limit is None:
        return default if since is None else 0
    return int(read_flag("limit", kinds.number(0, 10**9), limit))
