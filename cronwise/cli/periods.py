"""The flags `--since` and `--until`."""

from typing import Annotated

import typer

from cronwise.cli.parameters import time_context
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
