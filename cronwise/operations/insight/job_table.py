"""What the table of `list` has that its JSON does not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cronwise.core.model.graph import EDGES, Link, LinkKind, reachable
from cronwise.core.model.limits import DEFAULT_GROUP
from cronwise.core.model.run import RunSummary
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.reports import RECENT_RUNS, JobReport, report_job


class Row(NamedTuple):
    report: JobReport
    slots: Sequence[RunSummary]  # One run for each recent slot, newest first.


def left_failed(space: Workspace, tags: list[str] | None, group: str | None) -> list[JobReport]:
    """The jobs that ended with a failure which no one has dealt with, and will not run again."""
    reports = (
        report_job(space, job)
        for job in space.store.listing.done_with_open_failure()
        if set(tags or ()) <= set(job.option_if_set("tag") or ())
        and group in (None, job.option_if_set("group") or DEFAULT_GROUP)
    )
    return [report for report in reports if report.failing]


def rows(space: Workspace, reports: list[JobReport]) -> list[Row]:
    """One for each job, by name, except that the steps of a flow follow its first job."""
    by_name = {report.job.name: report for report in reports}
    links = space.store.links.all((*EDGES, LinkKind.FLOW))
    ordered = (by_name[name] for name in _in_flow_order(set(by_name), links) if name in by_name)
    # Most jobs have no recent retry, and finding that out at once spares each a second query.
    history = space.store.history
    retried = history.jobs_of_retries(run.id for report in reports for run in report.recent)
    return [
        Row(each, history.recent_slots(each.job.id, RECENT_RUNS))
        if each.job.id in retried
        else Row(each, each.recent)
        for each in ordered
    ]


def _in_flow_order(names: set[str], links: list[Link]) -> Iterator[str]:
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
