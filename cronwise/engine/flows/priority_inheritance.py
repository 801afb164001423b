"""A run that waits lends its priority to the runs that it waits for."""

from collections.abc import Iterator

from cronwise.core.model.graph import reachable
from cronwise.core.model.run import Run, Wait
from cronwise.engine.flows.graph import Flow, FlowContext
from cronwise.engine.flows.subflows import inner_flow


class PriorityInheritance:
    def __init__(self, context: FlowContext) -> None:
        self._context = context
        self._passed: set[tuple[str, Flow | None, int]] = set()  # So that no way is gone twice.

    def lend(self, lender: Run) -> None:
        priority, waiting = lender.aged_priority or 0, [lender]
        while waiting:
            for run in self._awaited_by(waiting.pop(), priority):
                if (run.aged_priority or 0) < priority:
                    self._context.store.queue.raise_priority(run.id, priority)
                    waiting.append(run)

    def _awaited_by(self, run: Run, priority: int) -> list[Run]:
        context, job = self._context, self._context.job(run.job)
        if run.held:
            return context.store.flows.in_front(run.job_id)
        if run.waits_for == Wait.FLOW:
            return context.store.flows.unfinished(*inner_flow(run))
        if run.waits_for == Wait.UPSTREAM:
            return self._nearest(context.upstream(run.job), Flow.of(run), priority)
        if run.waits_for == Wait.NEEDS and job:
            return self._nearest(job.option_if_set("needs") or [], None, priority)
        return []

    def _nearest(self, names: list[str], flow: Flow | None, priority: int) -> list[Run]:
        """The unfinished runs of these jobs or, where they have no run yet, of those before."""
        context, history = self._context, self._context.store.history
        found: list[Run] = []

        def look(name: str) -> Iterator[str]:
            job = context.job(name)
            if job and (name, flow, priority) not in self._passed:
                self._passed.add((name, flow, priority))
                rows = (
                    history.last_attempts(job.id, *flow) if flow else history.unfinished_of(job.id)
                )
                found.extend(row for row in rows if row.finished_at is None)
                yield from [] if rows else context.upstream(name)

        reachable(names, look)
        return found
