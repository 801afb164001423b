"""Laying out flows from left to right. Each job is one column after its last upstream job."""

from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from cronwise.core.model.graph import Link, LinkKind, reachable
from cronwise.operations.insight.graphs import JobGraph, Node

WIDTH, HEIGHT = 170, 52
_GAP_ACROSS, _GAP_DOWN, _MARGIN = 80, 18, 4

Stop = str | tuple[Link, int]  # A job's name, or a gap where an edge crosses a column.


class Box(NamedTuple):
    node: Node
    x: int
    y: int
    width: int = WIDTH
    height: int = HEIGHT

    @property
    def status(self) -> str:
        _, run, is_awaited = self.node
        if is_awaited and (run is None or run.finished_at is not None):
            return "waiting"
        return run.status if run else "no_runs"


class Edge(NamedTuple):
    path: str
    label: str
    x: int  # Of its label.
    y: int


class Drawing(NamedTuple):
    boxes: list[Box]
    edges: list[Edge]
    width: int
    height: int


def lay_out(graph: JobGraph) -> list[Drawing]:
    """One drawing for each set of linked jobs."""
    linked, drawings, left = defaultdict(list), [], dict(graph.nodes)
    for link in graph.links:
        linked[link.job].append(link.target)
        linked[link.target].append(link.job)
    while left:
        nodes = {name: left.pop(name) for name in reachable([next(iter(left))], linked.__getitem__)}
        drawings.append(_draw(nodes, [link for link in graph.links if link.job in nodes]))
    return drawings


def _draw(nodes: dict[str, Node], links: list[Link]) -> Drawing:
    columns = _columns(nodes, links)
    routes: dict[Link, list[Stop]] = {}
    for link in links:
        first, then = link.in_order
        passed = {(link, at): at for at in range(columns[first] + 1, columns[then])}
        columns.update(passed.items())
        routes[link] = [first, *passed, then]
    positions, height = _positions(columns, list(routes.values()))
    boxes = [Box(nodes[stop], *place) for stop, place in positions.items() if isinstance(stop, str)]
    edges = [_edge(link, [positions[stop] for stop in route]) for link, route in routes.items()]
    return Drawing(boxes, edges, max(box.x for box in boxes) + WIDTH + _MARGIN, height)


def _columns(nodes: dict[str, Node], links: list[Link]) -> dict[Stop, int]:
    before: dict[str, list[str]] = {name: [] for name in nodes}
    for first, then in (link.in_order for link in links):
        before[then].append(first)
    columns: dict[Stop, int] = {}
    for name in TopologicalSorter(before).static_order():
        columns[name] = max((columns[each] + 1 for each in before[name]), default=0)
    return columns


def _positions(
    columns: dict[Stop, int], routes: list[list[Stop]]
) -> tuple[dict[Stop, tuple[int, int]], int]:
    """The position of each stop, ordered by its predecessors' heights, and the total height."""
    before, by_column = defaultdict(list), defaultdict(list)
    for route in routes:
        for first, then in pairwise(route):
            before[then].append(first)
    for stop, column in columns.items():
        by_column[column].append(stop)
    rows, step = max(map(len, by_column.values())), HEIGHT + _GAP_DOWN
    positions: dict[Stop, tuple[int, int]] = {}
    for column, stops in sorted(by_column.items()):
        stops.sort(key=lambda stop: fmean([positions[each][1] for each in before[stop]] or [0]))
        top = _MARGIN + (rows - len(stops)) * step // 2
        for row, stop in enumerate(stops):
            positions[stop] = (_MARGIN + column * (WIDTH + _GAP_ACROSS), top + row * step)
    return positions, rows * step - _GAP_DOWN + 2 * _MARGIN


def _edge(link: Link, corners: list[tuple[int, int]]) -> Edge:
    points = [(x, y + HEIGHT // 2) for x, y in corners]
    path = f"M{points[0][0] + WIDTH},{points[0][1]}"
    for (_, old_y), (x, y) in pairwise(points):
        bend = x - _GAP_ACROSS // 2
        path += f" H{x - _GAP_ACROSS} C{bend},{old_y} {bend},{y} {x},{y}"
    label = "" if link.tie == LinkKind.SUCCESS else link.tie
    return Edge(
        path, label, points[1][0] - _GAP_ACROSS // 2, (points[0][1] + points[1][1]) // 2 - 6
    )
