"""A run inherits the priority of the runs that wait for it."""

from collections.abc import Iterator

from cronwise.core.model.graph import reachable
from cronwise.core.model.run import Run
from cronwise.core.model.run_state import RunState
from cronwise.core.model.waits import Wait
from cronwise.engine.flows.graph import Flow, FlowContext
from cronwise.engine.flows.subflows import inner_flow


class PriorityInheritance:
    def __init__(self, context: FlowContext) -> None:
        self._context = context
        self._passed: set[tuple[str, Flow | None, int]] = set()  # So that no job is visited twice.

    def pass_up_from(self, waiter: Run) -> None:
        priority, waiting = waiter.aged_priority or 0, [waiter]
        while waiting:
            for run in self._awaited_by(waiting.pop(), priority):
                if (run.aged_priority or 0) < priority:
                    self._context.store.queue.raise_priority(run.id, priority)
                    waiting.append(run)

    def _awaited_by(self, run: Run, priority: int) -> list[Run]:
        context, job = self._context, self._context.job(run.job)
        if run.state == RunState.HELD:
            return context.store.flows.ahead_of_held(run.job_id)
        if run.state == RunState.SUBFLOW:
            return context.store.flows.unfinished(*inner_flow(run))
        if run.state == RunState.JOINING:
            return self._nearest(context.upstream(run.job), Flow.of(run), priority)
        if run.wait == Wait.NEEDS and job:
            return self._nearest(job.option_if_set("needs") or [], None, priority)
        return []

    def _nearest(self, names: list[str], flow: Flow | None, priority: int) -> list[Run]:
        """The unfinished runs of these jobs, or of their upstreams where a job has no run yet."""
        context, history = self._context, self._context.store.history
        found: list[Run] = []

        def visit(name: str) -> Iterator[str]:
            job = context.job(name)
            if job and (name, flow, priority) not in self._passed:
                self._passed.add((name, flow, priority))
                rows = (
                    history.last_attempts(job.id, *flow) if flow else history.unfinished_of(job.id)
                )
                found.extend(row for row in rows if row.finished_at is None)
                yield from [] if rows else context.upstream(name)

        reachable(names, visit)
        return found
