"""`worker`, `nodes` and `transfer`."""

from typing import Annotated, Any

import typer

from cronwise.cli.commands.daemon import LOG_FORMAT, LogFormat, Workers, exec_daemon, read_workers
from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_table
from cronwise.cli.parameters import Json, workspace
from cronwise.core.errors import BadInput
from cronwise.core.model.nodes import DEFAULT_QUEUE, Node
from cronwise.core.options import kinds
from cronwise.core.options.flow_kinds import QUEUE
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted, printable
from cronwise.core.time.display import relative
from cronwise.core.time.instants import format_instant
from cronwise.daemon.settings import Settings
from cronwise.host.home import DATABASE_VARIABLE, Home
from cronwise.operations.admin.cluster import list_nodes
from cronwise.operations.admin.transfer import transfer_to_cluster

_COLOURS = {"up": "green", "draining": "yellow", "silent": "red"}

Queues = Annotated[
    list[str] | None,
    typer.Option(
        "--queue", metavar="QUEUE", help="Serve this queue. Repeatable. Default: default."
    ),
]


def require_a_cluster() -> None:
    if Home.locate().url is None:
        raise BadInput(
            "this command is for a cluster.",
            f"Set {DATABASE_VARIABLE}=postgresql://USER@HOST/NAME.",
        )


def read_queues(queues: list[str] | None) -> list[str]:
    names = [name for each in queues or [DEFAULT_QUEUE] for name in each.split(",")]
    return sorted({read_flag("queue", QUEUE, name.strip()) for name in names})


def worker(
    queues: Queues = None,
    workers: Workers = None,
    drain: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="When stopping, wait at most this long for jobs."),
    ] = None,
    log_format: LogFormat = "text",
) -> None:
    """On TERM or INT, the worker takes no more runs and waits for its jobs. A second signal kills
    them. Jobs that are still running after --drain continue only if the worker is started again
    before its lease expires.

    $ cronwise worker
    $ cronwise worker --queue gpu --queue default --workers 2
    """
    require_a_cluster()
    exec_daemon(
        Settings(
            workers=read_workers(workers),
            drain=None if drain is None else read_flag("drain", kinds.duration(), drain),
            log_format=read_flag("log-format", LOG_FORMAT, log_format),
            queues=read_queues(queues),
        )
    )


def nodes(as_json: Json = False) -> None:
    """A node is shown as silent once it has missed three heartbeats, and leaves the list when a
    daemon declares it dead. LOAD shows how many runs a worker has, out of its maximum.

    $ cronwise nodes
    """
    require_a_cluster()
    with workspace() as space:
        found, now = list_nodes(space), space.clock()
    if as_json:
        terminal.say_json([_to_json(node, now) for node in found])
    elif found:
        headings = ["ROLE", "HOST", "PID", "STATE", "HEARTBEAT", "LOAD", "QUEUES"]
        print_table(headings, [_row(node, now) for node in found], shrink=["HOST", "QUEUES"])
    else:
        terminal.note("No nodes are running. Start `cronwise daemon` and `cronwise worker`.")


def _to_json(node: Node, now: int) -> dict[str, Any]:
    names = ("role", "host", "pid", "version", "queues", "workers", "running")
    times = {name: format_instant(getattr(node, name)) for name in ("started_at", "heartbeat_at")}
    return {name: getattr(node, name) for name in names} | {"state": node.state(now)} | times


def _row(node: Node, now: int) -> list[Cell]:
    state, load = node.state(now), f"{node.running}/{node.workers}" if node.workers else ""
    return [
        *(Cell(node.role), Cell(node.host, "bold"), Cell(str(node.pid), "dim")),
        *(Cell(state, _COLOURS[state]), Cell(relative(min(now, node.heartbeat_at), now))),
        *(Cell(load), Cell(", ".join(node.queues))),
    ]


def transfer(
    url: Annotated[str, typer.Argument(metavar="URL", help="Like postgresql://USER@HOST/NAME.")],
    as_json: Json = False,
) -> None:
    """It copies the jobs, history, logs and tokens into an empty PostgreSQL database. Stop the
    daemon first. The local data is left unchanged, so do not start the local daemon again, or each
    job will run in both places.

    $ cronwise transfer postgresql://cronwise@db.example.com/cronwise
    """
    done = transfer_to_cluster(Home.of_this_machine(), url.strip())
    if as_json:
        terminal.say_json(done._asdict())
        return
    terminal.say(
        f"Copied {counted(done.jobs, 'job')}, their history and {counted(done.logs, 'log')}."
    )
    terminal.say(f"Set {DATABASE_VARIABLE}={printable(done.database)}")
    terminal.say("Then start `cronwise daemon` and `cronwise worker`, always with that variable.")
