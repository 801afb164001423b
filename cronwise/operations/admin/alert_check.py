"""Sending a test alert or a report at once, from this process."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from cronwise.alerts.outbox import targets
from cronwise.alerts.senders import Undelivered, notify, send_message
from cronwise.core.errors import BadInput
from cronwise.core.model.alerts import Alert, Kind
from cronwise.core.options import failure_kinds
from cronwise.core.options.option import read_flag
from cronwise.core.urls import masked_url
from cronwise.engine.workspace import Workspace


class SendResult(NamedTuple):
    target: str  # The URL, with its credentials masked.
    sent: bool
    error: str | None = None


def send_test_alert(space: Workspace, target: str | None) -> Iterator[SendResult]:
    """`target` is a URL or a job. Without one, the alert goes to the URLs in `config.toml`."""
    job = None
    if target is not None and not set(target).isdisjoint(":/@"):
        urls = read_flag("notify", failure_kinds.TARGETS, target)
    else:
        job = None if target is None else space.job(target)
        urls = targets(space.config, job, "notify")
    if not urls:
        raise BadInput(
            "there is no target for --notify.", "Give a URL, or set `notify` in config.toml."
        )
    reason = "you ran `cronwise notify test`"
    alert = Alert(Kind.TEST, job.name if job else "test", space.clock(), reason)
    yield from _send(urls, partial(notify, alert=alert))


def send_report(
    space: Workspace, headline: str, sections: list[tuple[str, list[str]]], is_all_well: bool
) -> Iterator[SendResult]:
    if not (urls := targets(space.config, None, "notify")):
        raise BadInput("there is no target for --notify.", "Set `notify` in config.toml.")
    title = f"cronwise on {os.uname().nodename}: {headline}"
    text = "\n\n".join("\n".join([f"{name}:", *lines]) for name, lines in sections)
    kind = "success" if is_all_well else "warning"
    yield from _send(
        urls, partial(send_message, title=title, body=lambda most: text[:most], kind=kind)
    )


def _send(urls: list[str], send: Callable[[str], None]) -> Iterator[SendResult]:
    for url in urls:
        try:
            send(url)
        except Undelivered as error:
            yield SendResult(masked_url(url), False, str(error))
        else:
            yield SendResult(masked_url(url), True)
