"""`report`."""

from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.parameters import Json, time_context, workspace
from cronwise.core.options.option import read_flag
from cronwise.core.options.period import TIME_OR_AGE
from cronwise.core.text import printable
from cronwise.operations.insight.digest import make_digest
from cronwise.operations.insight.digest_text import headline, sections


def report(
    since: Annotated[
        str,
        typer.Option(metavar="TIME", help="A time, or a duration such as 7d. Default: 24h."),
    ] = "24h",
    notify: Annotated[
        bool, typer.Option("--notify", help="Also send it to the targets in config.toml.")
    ] = False,
    as_json: Json = False,
) -> int:
    """It says what failed, was missed, is overdue or was unusually slow, and which jobs were
    changed. A run is slow if it took twice as long as is usual for its job, and at least 5 seconds
    longer. It exits with 1 only if --notify could not send it.

    $ cronwise report --since 7d
    $ cronwise add morning --every 'day at 7:30' -- cronwise report --notify
    """
    with workspace() as space:
        digest = make_digest(
            space, read_flag("since", TIME_OR_AGE, since, time_context(space, None))
        )
        verdict, found = headline(digest), list(sections(digest, space.system_zone()))
        if as_json:
            terminal.say_json(digest.to_json())
        else:
            colour = "green" if digest.is_all_well else "red"
            terminal.say(terminal.paint(f"{verdict[0].upper()}{verdict[1:]}.", colour))
            for title, lines in found:
                terminal.say(f"\n{terminal.paint(f'{title}:', 'bold')}")
                terminal.say("\n".join(terminal.wrapped(f"  {line}", 4) for line in lines))
        if not notify:
            return 0
        from cronwise.operations.admin.alert_check import send_report

        failures = [e for e in send_report(space, verdict, found, digest.is_all_well) if not e.sent]
    for each in failures:
        terminal.complain(printable(f"not sent to {each.target}: {each.error}."))
    return int(bool(failures))
