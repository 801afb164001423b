"""`graph`."""

from typing import Annotated

import typer

from cronwise.cli.output import flow_diagrams, flow_tables, terminal
from cronwise.cli.parameters import Json, OptionalJob, workspace
from cronwise.core.errors import BadInput
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.operations.insight.graphs import MOST_SLOTS, Choice, job_graph

_FORMAT = kinds.choice("tree", "dot", "mermaid")


def graph(
    job: OptionalJob = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="The instance of this slot or day.")
    ] = None,
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="The instance that this run is in.")
    ] = None,
    limit: Annotated[
        str | None, typer.Option("-n", "--limit", metavar="N", help="A grid of the newest N slots.")
    ] = None,
    format: Annotated[
        str, typer.Option(metavar=_FORMAT.metavar, help="dot is for Graphviz. Default: tree.")
    ] = "tree",
    as_json: Json = False,
) -> None:
    """It draws the jobs that are linked to JOB, or every flow if you name no job. It shows one
    instance of each flow, by default that of the newest slot, with when each job started, how long
    it had waited and how long it took. Times are in the zone of the flow's root. In the tree, a job
    with several upstream jobs is drawn in full under the last of them.

    With -n it shows a grid with a column for each slot, and the marks of `list`. A flow is marked ~
    if it is unfinished, because a failure was retried alone and later jobs are still skipped.

    $ cronwise graph extract --at tuesday
    $ cronwise graph extract -n 14
    $ cronwise graph extract --format dot > flow.dot
    """
    format = read_flag("format", _FORMAT, format)
    count = None if limit is None else read_flag("limit", kinds.number(1, MOST_SLOTS), limit)
    if count and format != "tree":
        raise BadInput(f"-n draws a grid, which --format {format} cannot show.")
    with workspace() as space:
        found, now = job_graph(space, job, Choice(at, run, count)), space.clock()
    if as_json:
        terminal.say_json(found.to_json())
    elif format != "tree":
        draw = flow_diagrams.dot if format == "dot" else flow_diagrams.mermaid
        terminal.say("\n".join(draw(found)))
    elif count and found.chosen:
        flow_tables.print_grid(found.chosen, now)
    elif found.nodes:
        flow_tables.print_instances(found, now)
    else:
        terminal.note("No job depends on another. See --after in `cronwise add --help`.")
