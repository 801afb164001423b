"""How jobs depend on each other."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, TypeVar

from cronwise.core.model.run import FAILURES, Status

Node = TypeVar("Node", bound=Hashable)


class LinkKind(StrEnum):
    """How a job uses what it names."""

    SUCCESS = "success"
    FAILURE = "failure"
    ALWAYS = "always"
    NEEDS = "needs"
    FLOW = "flow"
    RESOURCE = "resource"
    GROUP = "group"


EDGES = (LinkKind.SUCCESS, LinkKind.FAILURE, LinkKind.ALWAYS)
IN_FLOW = (*EDGES, LinkKind.FLOW)  # Jobs that are linked by these share their slots.
TO_JOBS = (*IN_FLOW, LinkKind.NEEDS)


class Link(NamedTuple):
    job: str
    tie: str
    target: str

    @property
    def in_order(self) -> tuple[str, str]:
        """The job that comes first, and the one that follows it."""
        return (self.job, self.target) if self.tie == LinkKind.FLOW else (self.target, self.job)


def split_edge(text: str) -> tuple[str, str]:
    """Split `NAME` or `NAME:failure` into the upstream and the result that is waited for."""
    upstream, _, ending = text.partition(":")
    return upstream, ending or LinkKind.SUCCESS


def is_met(edge: str, status: str) -> bool:
    if edge == LinkKind.FAILURE:
        return status in FAILURES
    return edge == LinkKind.ALWAYS or status == Status.SUCCEEDED


def find_cycle(links: list[Link]) -> list[str] | None:
    """The path of a dependency cycle, which ends where it began, or None if there is none."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for link in links:
        first, then = link.in_order
        sorter.add(then, first)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1])
    return (
        _find_subflow_deadlock(links) if any(link.tie == LinkKind.FLOW for link in links) else None
    )


def _find_subflow_deadlock(links: list[Link]) -> list[str] | None:
    """Find a job inside a `--flow` run that needs that run to end, which would deadlock."""
    named, followers = defaultdict(list), defaultdict(list)
    for link in links:
        named[link.job].append(link)
        if link.tie in EDGES:
            followers[link.target].append(link.job)

    def awaited(name: str) -> Iterator[str]:
        for _, tie, target in named[name]:
            yield from (
                reachable([target], followers.__getitem__) if tie == LinkKind.FLOW else [target]
            )

    for job, tie, target in links:
        if tie == LinkKind.NEEDS and job in reachable([target], awaited):
            return [target, job, target]
    return None


def in_flow_order(names: set[str], links: list[Link]) -> Iterator[str]:
    """The names and all that are linked, since a job that is not listed can join two that are."""
    followers, neighbours = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    awaited = Counter[str]()
    for first, then in sorted({link.in_order for link in links}, reverse=True):
        followers[first].append(then)
        neighbours[first].append(then)
        neighbours[then].append(first)
        awaited[then] += 1
    left = names | neighbours.keys()
    for start in sorted(name for name in left if not awaited[name]):
        if start not in left:
            continue
        flow = reachable([start], neighbours.__getitem__)
        stack = sorted((name for name in flow if not awaited[name]), reverse=True)
        while stack:
            yield (name := stack.pop())
            left.remove(name)
            for follower in followers[name]:
                awaited[follower] -= 1
                if not awaited[follower]:
                    stack.append(follower)
    yield from sorted(left)  # Only damaged rows can form a cycle.


def reachable(
    starts: Iterable[Node], onward: Callable[[Node], Iterable[Node]], most: int | None = None
) -> list[Node]:
    """The starts and every node reachable from them, nearest first, found without recursion."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for other in onward(node):
            if other not in seen:
                seen.add(other)
                found.append(other)
                if len(found) == most:
                    return found
    return found
