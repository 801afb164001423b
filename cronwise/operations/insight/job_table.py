"""What the table of `list` has that its JSON does not."""

from cronwise.core.model.graph import IN_FLOW, in_flow_order
from cronwise.core.model.limits import DEFAULT_GROUP
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.reports import JobReport, report_job


def left_failed(space: Workspace, tags: list[str] | None, group: str | None) -> list[JobReport]:
    """The jobs that ended with a failure which no one has dealt with, and will not run again."""
    reports = (
        report_job(space, job)
        for job in space.store.listing.done_with_open_failure()
        if set(tags or ()) <= set(job.option_if_set("tag") or ())
        and group in (None, job.option_if_set("group") or DEFAULT_GROUP)
    )
    return [report for report in reports if report.failing]


def rows(space: Workspace, reports: list[JobReport]) -> list[JobReport]:
    """One for each job, by name, except that the steps of a flow follow its first job."""
    by_name = {report.job.name: report for report in reports}
    links = space.store.links.all(IN_FLOW)
    return [by_name[name] for name in in_flow_order(set(by_name), links) if name in by_name]
