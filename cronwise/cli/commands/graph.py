"""`graph`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Annotated

import typer

from cronwise.cli.output import styles, terminal
from cronwise.cli.output.tables import Cell, table_lines
from cronwise.cli.parameters import Json, OptionalJob, workspace
from cronwise.core.jobs.job import State
from cronwise.core.model.graph import Link, LinkKind
from cronwise.core.model.run import Status
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import printable
from cronwise.core.time.display import short_time
from cronwise.operations.insight import phrases
from cronwise.operations.insight.graphs import JobGraph, Node, job_graph

_FORMAT = kinds.choice("tree", "dot", "mermaid")
_LABELS = {
    LinkKind.FAILURE: "on failure",
    LinkKind.ALWAYS: "always",
    LinkKind.NEEDS: "needs",
    LinkKind.FLOW: "flow",
}
_FILLS = {"green": "#c8e6c9", "red": "#ffcdd2", "yellow": "#fff9c4", "cyan": "#b3e5fc"}
_DEEPEST = 8  # A deeper branch continues from the left margin.


def graph(
    job: OptionalJob = None,
    format: Annotated[
        str, typer.Option(metavar=_FORMAT.metavar, help="dot is for Graphviz. Default: tree.")
    ] = "tree",
    as_json: Json = False,
) -> None:
    """It draws the jobs that are linked to JOB, or every flow if you name no job, and shows each
    job's latest run. In the tree, a job with several upstream jobs is drawn in full under the last
    of them.

    $ cronwise graph
    $ cronwise graph extract --format dot > flow.dot
    """
    format = read_flag("format", _FORMAT, format)
    with workspace() as space:
        found, zone, now = job_graph(space, job), space.system_zone(), space.clock()
    if as_json:
        terminal.say_json(found.to_json())
    elif format != "tree":
        terminal.say("\n".join((_dot if format == "dot" else _mermaid)(found)))
    elif found.nodes:
        rows = [_row(text, node, zone, now) for text, node in _tree(found)]
        headings = ["JOB", "STATUS", f"DUE ({zone.rpartition('/')[2]})", "NOTE"]
        terminal.say("\n".join(table_lines(headings, rows, shrink=["JOB", "NOTE"])))
    else:
        terminal.note("No job depends on another. See --after in `cronwise add --help`.")


def _tree(found: JobGraph) -> Iterator[tuple[str, Node | None]]:
    """Each line's text and node. The node is None if the line only refers to a later one."""
    fork, corner, bar = ("├─", "└─", "│ ") if terminal.has_unicode() else ("|-", "`-", "| ")
    downstream: dict[str, list[Link]] = defaultdict(list)
    for each in found.links:
        downstream[each.in_order[0]].append(each)
    unvisited = Counter(link.in_order[1] for link in found.links)
    # Each entry has the prefix of its line, the prefix of the lines below, a name and a link.
    stack: list[tuple[str, str, str, Link | None]]
    stack = [("", "", name, None) for name in reversed(found.nodes) if not unvisited[name]]
    while stack:
        lead, indent, name, link = stack.pop()
        label = _LABELS.get(LinkKind(link.tie)) if link else None
        text = lead + name + (f" ({label})" if label else "")
        unvisited[name] -= link is not None
        if unvisited[name]:
            yield text, None
            continue
        if len(indent) > 3 * _DEEPEST and downstream[name]:
            yield text, None
            stack.insert(0, ("... ", "    ", name, None))
            continue
        yield text, found.nodes[name]
        for index, each in enumerate(reversed(downstream[name])):
            branch, below = (fork, bar) if index else (corner, "  ")
            stack.append((f"{indent}{branch} ", f"{indent}{below} ", each.in_order[1], each))


def _row(text: str, node: Node | None, zone: str, now: int) -> list[Cell]:
    if node is None:
        return [Cell(text, "dim"), Cell(""), Cell(""), Cell("see below", "dim")]
    job, run, is_awaited = node
    if is_awaited and (run is None or run.finished_at is not None):
        last = f"last time: {styles.status_cell(run).text}" if run else ""
        return [Cell(text), Cell("waiting", "dim"), Cell(""), Cell(last, "dim")]
    notes = [
        "broken" if job.problem() else "" if job.state == State.ACTIVE else job.state,
        phrases.remarks(run) if run and run.status != Status.SUCCEEDED else "",
        "" if job.problem() or job.spec.after else phrases.schedule_in_brief(job, zone, now),
    ]
    status = styles.status_cell(run) if run else Cell("no runs", "dim")
    due = short_time(run.last_slot, zone, now) if run else ""
    return [
        Cell(text),
        status,
        Cell(due),
        Cell(", ".join(dict.fromkeys(", ".join(filter(None, notes)).split(", ")))),
    ]


def _caption(node: Node) -> tuple[str, str]:
    """The status of the job's latest run, and the colour for that status."""
    status = styles.status_cell(node.latest) if node.latest else Cell("no runs")
    return status.text, _FILLS.get(str(status.style), "#eeeeee")


def _dot(found: JobGraph) -> Iterator[str]:
    def text(words: str) -> str:
        return json.dumps(words, ensure_ascii=False)

    yield 'digraph cronwise {\n  rankdir=LR\n  node [shape=box, style="rounded,filled"]'
    for name, node in found.nodes.items():
        status, fill = _caption(node)
        label = text(f"{name}\n{status}")
        yield f'  {text(name)} [label={label}, fillcolor="{fill}"]'
    for link in found.links:
        words = _LABELS.get(LinkKind(link.tie))
        how = f" [label={text(words)}, style=dashed]" if words else ""
        yield f"  {' -> '.join(map(text, link.in_order))}{how}"
    yield "}"


def _mermaid(found: JobGraph) -> Iterator[str]:
    """Nodes are identified by job id, because a name such as `end` is a keyword in Mermaid."""
    ids = {name: f"j{node.job.id}" for name, node in found.nodes.items()}
    yield "flowchart LR"
    for name, node in found.nodes.items():
        status, fill = _caption(node)
        yield f'  {ids[name]}["{printable(name)}<br>{status}"]'
        yield f"  style {ids[name]} fill:{fill},color:#000"
    for link in found.links:
        words, (first, then) = _LABELS.get(LinkKind(link.tie)), link.in_order
        yield f"  {ids[first]} {f'-.->|{words}|' if words else '-->'} {ids[then]}"
