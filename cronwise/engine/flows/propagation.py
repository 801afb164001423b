"""Carrying flows on, at the end of each transaction that changed a run or a job.

Whoever changes a run only notes its id. So the runs that follow are committed with it, and no
chain, however long, is a chain of calls.
"""

from collections import defaultdict

from cronwise.core.model.graph import LinkKind
from cronwise.core.model.origins import backfill_of, is_backfill_or_nested, outer_of
from cronwise.core.model.run import FAILURES, Run, Status, Wait
from cronwise.engine.flows import backfilling
from cronwise.engine.flows.control import fail_fast
from cronwise.engine.flows.enqueue import outer_run
from cronwise.engine.flows.graph import Flow, FlowContext, flow_never_began
from cronwise.engine.flows.joins import is_join, pass_on, review
from cronwise.engine.flows.priority_inheritance import PriorityInheritance
from cronwise.engine.flows.subflows import end_subflow, inner_flow, start_or_stop_subflow
from cronwise.engine.flows.unrun_slots import pass_on_not_run
from cronwise.host.config import Config
from cronwise.store.flows import NotRun
from cronwise.store.store import Store


def carry_on(store: Store, config: Config, now: int) -> bool:
    """Call last in a transaction. Says whether any flow was concerned."""
    if store.flows.news:
        store.flows.drop_lone_news()
    joins = store.flows.joins() if store.jobs.changed else []
    store.jobs.changed = False
    if not (store.flows.news or joins):
        return False
    context = FlowContext(store, config, now)
    for join in joins:  # What they wait for may never come now.
        review(context, join)
    _Round(context).run()
    return True


class _Round:
    def __init__(self, context: FlowContext) -> None:
        self._context = context
        self._failed: dict[tuple[Flow, int], Run] = {}  # In flows that fail fast, by root.
        self._maybe_over: dict[Flow, None] = {}
        self._queued: dict[int, None] = {}

    def run(self) -> None:
        """Whatever concerns a whole flow waits until the news of its parts has been heard."""
        store, news = self._context.store, self._context.store.flows.news
        while news or self._failed or self._maybe_over:
            if news:
                run_id, not_run = next(iter(news.items()))
                if run := store.history.get(run_id):
                    self._hear(run, not_run)
                del news[run_id]  # Only now, as until then more rows may come of it.
            elif self._failed:
                fail_fast(self._context, self._failed.popitem()[1])
            else:
                self._end_flows()
        self._lend()

    def _hear(self, run: Run, not_run: NotRun | None) -> None:
        context = self._context
        if run.status == Status.QUEUED:
            self._queued[run.id] = None
        elif run.status == Status.RUNNING and run.waits_for == Wait.FLOW:
            start_or_stop_subflow(context, run)
            self._maybe_over[inner_flow(run)] = None
        elif run.finished_at is not None:
            if not_run:
                pass_on_not_run(context, run, not_run)
            elif (job := context.job(run.job)) and (result := context.result(job, Flow.of(run))):
                self._ended(result)
            if is_backfill_or_nested(run.origin):
                self._maybe_over[Flow.of(run)] = None

    def _ended(self, result: Run) -> None:
        context, store = self._context, self._context.store
        if result.finished_at is None:
            return  # It is being retried.
        if flow_never_began(result) and result.root:
            pass_on_not_run(context, result, NotRun.single(result.slot))
            return
        pass_on(context, result)
        if result.status == Status.SUCCEEDED:
            for link in store.links.to(result.job, [LinkKind.NEEDS]):
                if needy := context.job(link.job):
                    store.waiting.wake_needy(needy.id, context.now)
            if backfill_of(result.origin) is not None:
                backfilling.clear_dead_letters(context, result)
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
            if outer_of(flow.origin) is None:
                by_backfill[backfill_of(flow.origin) or 0].append(flow.slot)
            elif (outer := outer_run(context, flow)) and outer.status == Status.RUNNING:
                end_subflow(context, outer)
        for backfill_id, slots in by_backfill.items():
            if backfill := store.backfills.get(backfill_id):
                backfilling.advance(context, backfill, slots)

    def _lend(self) -> None:
        store, lender = self._context.store, PriorityInheritance(self._context)
        lowest: dict[Flow, Run] = {}
        for run in filter(None, map(store.history.get, self._queued)):
            if run.status == Status.QUEUED:
                lender.lend(run)
                other = lowest.setdefault(Flow.of(run), run)
                if not is_join(run) and (run.aged_priority or 0) < (other.aged_priority or 0):
                    lowest[Flow.of(run)] = run
        for run in lowest.values():  # It may be on the way to a join that was waiting already.
            for join in store.flows.joins_above(run):
                lender.lend(join)
