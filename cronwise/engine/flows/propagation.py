"""Passing the changes to runs on through their flows, for `follow_ups.py`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from cronwise.core.model.graph import LinkKind
from cronwise.core.model.run import FAILURES, Run, Status, Trigger
from cronwise.core.model.run_state import RunState
from cronwise.engine.flows import backfills
from cronwise.engine.flows.control import fail_fast
from cronwise.engine.flows.enqueue import outer_run
from cronwise.engine.flows.graph import Flow, FlowContext, flow_never_began
from cronwise.engine.flows.joins import is_join, pass_on, review
from cronwise.engine.flows.priority_inheritance import PriorityInheritance
from cronwise.engine.flows.subflows import end_subflow, inner_flow, start_or_stop_subflow
from cronwise.engine.flows.unrun_slots import pass_on_not_run
from cronwise.store.changes import NotRun
from cronwise.store.states import IllegalTransition


class Propagation:
    def __init__(self, context: FlowContext) -> None:
        self._context = context
        self._failed: dict[tuple[Flow, int], Run] = {}  # In flows that fail fast, by root.
        self._maybe_over: dict[Flow, None] = {}
        self._queued: dict[int, None] = {}

    def propagate(self, joins_to_review: list[Run]) -> None:
        """Process every changed run first, and only then the changes to whole flows."""
        store, changed = self._context.store, self._context.store.changes.runs
        for join in joins_to_review:  # A job has changed, so what they wait for may never come.
            with self._isolated(join):
                review(self._context, join)
            self._queued[join.id] = None
        while changed or self._failed or self._maybe_over:
            if changed:
                run_id, not_run = next(iter(changed.items()))
                if run := store.history.get(run_id):
                    with self._isolated(run):
                        self._on_change(run, not_run)
                del changed[run_id]  # Removed last, since `_will_end` treats it as pending.
            elif self._failed:
                with self._isolated(failed := self._failed.popitem()[1]):
                    fail_fast(self._context, failed)
            else:
                self._end_flows()

    @contextmanager
    def _isolated(self, run: Run) -> Iterator[None]:
        """A refusal would come again on every pass. So it raises an alert, and other jobs go on."""
        try:
            yield
        except IllegalTransition as error:
            reason, context = f"the flow of run {run.id} could not go on: {error}", self._context
            context.store.events.add(context.now, "job.broken", run.job_id, run.job, reason=reason)

    def _on_change(self, run: Run, not_run: NotRun | None) -> None:
        context = self._context
        if run.status == Status.QUEUED:
            self._queued[run.id] = None
        elif run.state == RunState.SUBFLOW:
            start_or_stop_subflow(context, run)
            self._maybe_over[inner_flow(run)] = None
        elif run.finished_at is not None:
            if not_run is None:
                if (job := context.job(run.job)) and (result := context.result(job, Flow.of(run))):
                    self._on_result(result)
            elif run.trigger != Trigger.MANUAL:  # A request that was refused began no flow.
                pass_on_not_run(context, run, not_run)
            if run.origin.is_backfill_or_nested:
                self._maybe_over[Flow.of(run)] = None

    def _on_result(self, result: Run) -> None:
        context, store = self._context, self._context.store
        if result.finished_at is None:
            return  # It is being retried.
        if flow_never_began(result) and result.root:
            pass_on_not_run(context, result, NotRun.single(result.slot))
            return
        pass_on(context, result)
        if result.status == Status.SUCCEEDED:
            for link in store.links.to(result.job, [LinkKind.NEEDS]):
                if dependent := context.job(link.job):
                    store.waiting.wake_for_needs(dependent.id, context.now)
            if result.origin.names_slot:
                backfills.clear_dead_letters(context, result)
        elif result.status in FAILURES and result.root:
            root = store.jobs.get(result.root)
            if root and root.option_if_set("fail_fast"):
                self._failed.setdefault((Flow.of(result), root.id), result)

    def _end_flows(self) -> None:
        context, store = self._context, self._context.store
        over = [flow for flow in self._maybe_over if store.flows.is_over(*flow)]
        self._maybe_over.clear()
        by_backfill = defaultdict(list)
        for flow in over:
            if flow.origin.outer is None:
                by_backfill[flow.origin.backfill_id or 0].append(flow.slot)
            elif (outer := outer_run(context, flow)) and outer.state == RunState.SUBFLOW:
                with self._isolated(outer):
                    end_subflow(context, outer)
        for backfill_id, slots in by_backfill.items():
            if backfill := store.backfills.get(backfill_id):
                backfills.advance(context, backfill, slots)

    def inherit_priorities(self) -> None:
        store, inheritance = self._context.store, PriorityInheritance(self._context)
        lowest: dict[Flow, Run] = {}
        for run in filter(None, map(store.history.get, self._queued)):
            if run.status == Status.QUEUED:
                inheritance.pass_up_from(run)
                other = lowest.setdefault(Flow.of(run), run)
                if not is_join(run) and (run.aged_priority or 0) < (other.aged_priority or 0):
                    lowest[Flow.of(run)] = run
        for run in lowest.values():  # It may lead to a join that was waiting already.
            for join in store.flows.higher_priority_joins(run):
                inheritance.pass_up_from(join)
