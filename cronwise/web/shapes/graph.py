"""Laying out flows from left to right. Each job is one column after its last upstream job."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from statistics import fmean
from textwrap import wrap
from typing import NamedTuple
from unicodedata import east_asian_width

from cronwise.core.model.graph import Link, LinkKind, reachable
from cronwise.operations.insight.graphs import JobGraph, Node

_GAP_ACROSS, _GAP_DOWN, _MARGIN = 64, 18, 4
_LEAST_WIDTH, _PADDING, _STATUS_HEIGHT = 150, 12, 35
_LETTER, _LINE = 8, 17  # The size of a letter in a name, whose font has a fixed width.
_LETTERS_IN_A_LINE = 24

Stop = str | tuple[Link, int]  # A job's name, or a gap where an edge crosses a column.


class Place(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Box(NamedTuple):
    node: Node
    lines: list[str]  # Its job's whole name, since names often differ only at the end.
    x: int
    y: int
    width: int
    height: int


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
    lines = {name: _wrapped(name) for name in nodes}
    places, height = _places(columns, list(routes.values()), lines)
    boxes = [Box(nodes[at], lines[at], *places[at]) for at in places if isinstance(at, str)]
    edges = [_edge(link, [places[stop] for stop in route]) for link, route in routes.items()]
    return Drawing(boxes, edges, max(box.x + box.width for box in boxes) + _MARGIN, height)


def _letters(text: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def _wrapped(name: str) -> list[str]:
    """`wrap` breaks at spaces, so it is shown one in the place of each separator."""
    width = _LETTERS_IN_A_LINE * len(name) // _letters(name)
    lines = wrap(re.sub(r"[-_.]", " ", name), width, drop_whitespace=False)
    return [name[start:end] for start, end in pairwise(accumulate(map(len, lines), initial=0))]


def _columns(nodes: dict[str, Node], links: list[Link]) -> dict[Stop, int]:
    before: dict[str, list[str]] = {name: [] for name in nodes}
    for first, then in (link.in_order for link in links):
        before[then].append(first)
    columns: dict[Stop, int] = {}
    for name in TopologicalSorter(before).static_order():
        columns[name] = max((columns[each] + 1 for each in before[name]), default=0)
    return columns


def _places(
    columns: dict[Stop, int], routes: list[list[Stop]], lines: dict[str, list[str]]
) -> tuple[dict[Stop, Place], int]:
    """The place of each stop, ordered by its predecessors' heights, and the total height."""
    before, by_column = defaultdict(list), defaultdict(list)
    for route in routes:
        for first, then in pairwise(route):
            before[then].append(first)
    for stop, column in columns.items():
        by_column[column].append(stop)
    height = max(map(len, lines.values())) * _LINE + _STATUS_HEIGHT
    rows, step, x = max(map(len, by_column.values())), height + _GAP_DOWN, _MARGIN
    places: dict[Stop, Place] = {}
    for _, stops in sorted(by_column.items()):
        texts = [line for stop in stops if isinstance(stop, str) for line in lines[stop]]
        width = max(_LEAST_WIDTH, max(map(_letters, texts)) * _LETTER + 2 * _PADDING)
        stops.sort(key=lambda stop: fmean([places[each].y for each in before[stop]] or [0]))
        top = _MARGIN + (rows - len(stops)) * step // 2
        for row, stop in enumerate(stops):
            places[stop] = Place(x, top + row * step, width, height)
        x += width + _GAP_ACROSS
    return places, rows * step - _GAP_DOWN + 2 * _MARGIN


def _edge(link: Link, route: list[Place]) -> Edge:
    points = [(place.x, place.y + place.height // 2) for place in route]
    path = f"M{points[0][0] + route[0].width},{points[0][1]}"
    for (_, old_y), (x, y) in pairwise(points):
        bend = x - _GAP_ACROSS // 2
        path += f" H{x - _GAP_ACROSS} C{bend},{old_y} {bend},{y} {x},{y}"
    label = "" if link.tie == LinkKind.SUCCESS else link.tie
    return Edge(
        path, label, points[1][0] - _GAP_ACROSS // 2, (points[0][1] + points[1][1]) // 2 - 6
    )
