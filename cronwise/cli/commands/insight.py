"""`why`, `events` and `metrics`."""

import json
import sys
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.parameters import JobArgument, Json, OptionalJob, workspace
from cronwise.cli.periods import Since, Until, given_limit, given_period
from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.core.time.display import short_time
from cronwise.operations.insight.activity import list_events
from cronwise.operations.insight.prometheus import prometheus_text
from cronwise.operations.insight.why.slots import explain_as_asked


def why(
    job: JobArgument,
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="The slot at this time. `02:00` means the latest one."),
    ] = None,
    as_json: Json = False,
) -> None:
    """It explains the job's last slot, or the one that you give with --at: why it was late, what it
    waited for, how each attempt ended, or why it did not run. Times are in the job's zone.

    $ cronwise why backup
    $ cronwise why backup --at 'mon 02:00'
    """
    with workspace() as space:
        story = explain_as_asked(space, job, at)
        zone, is_other_zone = story.zone, story.zone != space.system_zone()
    if as_json:
        terminal.say_json(story.to_json())
        return
    for sentence in story.sentences + [f"Times are in {zone}."] * is_other_zone:
        terminal.say(terminal.wrapped(printable(sentence), indent=2))


def events(
    job: OptionalJob = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep printing new events.")
    ] = False,
    since: Since = None,
    until: Until = None,
    limit: Annotated[
        str | None,
        typer.Option(
            "-n",
            "--limit",
            metavar="N",
            help="How many, or 0 for all. Default: 50, or all with --since.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """It prints the most recent events in the order they happened. A change shows who made it, and
    each value before and after. With --follow, --json prints one object per line.

    $ cronwise events backup
    $ cronwise events --since yesterday --until 06:00
    $ cronwise events -f --json
    """
    count = given_limit(limit, since, 50)
    if follow and until is not None:
        raise BadInput("--follow has no end, so it cannot be given with --until.")
    with workspace() as space:
        period = given_period(space, since, until)
        found, zone = list_events(space, job, count, follow, period), space.system_zone()
        if as_json and not follow:
            terminal.say_json([event.to_json() for event in found])
            return
        for event in found:
            time = short_time(event.at, zone, space.clock())
            line = terminal.wrapped(f"{time}  {printable(event.sentence())}", len(time) + 2)
            line = terminal.paint(time, "dim") + line[len(time) :]
            terminal.say(json.dumps(event.to_json()) if as_json else line)
            if follow:
                sys.stdout.flush()


def metrics() -> None:
    """Counters do not decrease when history is pruned.

    $ cronwise metrics > cronwise.prom.new && mv cronwise.prom.new cronwise.prom
    """
    with workspace() as space:
        sys.stdout.buffer.write(prometheus_text(space).encode(errors="replace"))
