"""A graph of jobs as an indented tree, and in the languages of Graphviz and Mermaid."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

from cronwise.cli.output import styles, terminal
from cronwise.cli.output.tables import Cell
from cronwise.core.model.graph import Link, LinkKind
from cronwise.core.text import printable
from cronwise.operations.insight.graphs import JobGraph, Node

_LABELS = {
    LinkKind.FAILURE: "on failure",
    LinkKind.ALWAYS: "always",
    LinkKind.NEEDS: "needs",
    LinkKind.FLOW: "flow",
}
_FILLS = {"green": "#c8e6c9", "red": "#ffcdd2", "yellow": "#fff9c4", "cyan": "#b3e5fc"}
_DEEPEST = 8  # A deeper branch continues from the left margin.


def tree(found: JobGraph) -> Iterator[tuple[str, Node | None]]:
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


def _caption(node: Node) -> tuple[str, str]:
    """The status of the job's run, and the colour for that status."""
    status = styles.status_word(node.run.status) if node.run else Cell("no runs")
    return status.text, _FILLS.get(str(status.style), "#eeeeee")


def dot(found: JobGraph) -> Iterator[str]:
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


def mermaid(found: JobGraph) -> Iterator[str]:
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
