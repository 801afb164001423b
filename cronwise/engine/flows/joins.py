"""What the end of a run means for the jobs after it.

A job gets its row when its first upstream ends. That row is a join: it stays out of the job's
queue until the other upstreams have ended too. It is skipped as soon as one of them ends in a way
that it does not wait for, or turns out to have no run.
"""

from cronwise.core.jobs.job import LIVE, Job
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.graph import is_met, split_edge
from cronwise.core.model.outputs import LARGEST_INPUT, Values
from cronwise.core.model.run import Run, Status, Trigger
from cronwise.core.model.run_state import RunState
from cronwise.core.time.instants import format_instant
from cronwise.engine.flows.enqueue import add_join, enqueue_join, is_still_joining, skip
from cronwise.engine.flows.graph import Flow, FlowContext, flow_never_began, never_ran
from cronwise.engine.runs.unrun_slots import add_row
from cronwise.store.changes import NotRun
from cronwise.store.history import UnrunRow
from cronwise.store.queue import Request
from cronwise.store.values import decode_values


def pass_on(context: FlowContext, ended: Run) -> None:
    """Update the jobs downstream of `ended`, which is a job's result in a flow that began."""
    flow, downstream = Flow.of(ended), context.downstream(ended.job)
    for job, edge in downstream:
        rows = context.store.history.last_attempts(job.id, *flow)
        if rows and is_join(rows[0]):
            _update_join(context, job, rows[0], _refusal(edge, ended))
        elif rows or ended.root is None:
            continue
        elif context.is_readable(job.name):
            request = Request(*flow, Trigger.UPSTREAM, ended.root, ended.root_priority, ended.trace)
            run = add_join(context, job, request._replace(variables=ended.variables))
            review(
                context,
                _with_inherited_priority(context, run, ended) if len(downstream) == 1 else run,
            )
        else:
            leave_out(context, job, flow, Status.MISSED, Cause(CauseKind.UNREADABLE))


def _with_inherited_priority(context: FlowContext, run: Run, before: Run) -> Run:
    """A chain that leads to a join keeps the join's priority, so it need not be inherited anew."""
    wanted = max(
        (join.aged_priority or 0 for join in context.store.flows.higher_priority_joins(run)),
        default=0,
    )
    if (priority := min(wanted, before.aged_priority or 0)) <= (run.aged_priority or 0):
        return run
    context.store.queue.raise_priority(run.id, priority)
    return run._replace(aged_priority=priority)


def is_join(run: Run) -> bool:
    return run.state == RunState.JOINING


def leave_out(
    context: FlowContext, job: Job, flow: Flow, status: Status, cause: Cause
) -> int | None:
    """Give a job that has no row in this flow one that says why it did not run."""
    row = UnrunRow(flow.origin, Trigger.UPSTREAM, status, cause)
    return add_row(context.store, job, NotRun.single(flow.slot), row, context.now)


def _update_join(context: FlowContext, job: Job, join: Run, refusal: Cause | None) -> None:
    """Advance a join to its first unfinished upstream, or review it if there is none.

    Tracking one upstream at a time keeps a wide join linear.
    """
    edges = job.spec.after if not refusal and context.is_readable(job.name) else []
    for position in range(context.store.flows.awaited(join.id) or 0, len(edges)):
        result = _result(context, split_edge(edges[position])[0], Flow.of(join))
        if result is None or result.finished_at is None:
            context.store.flows.await_upstream(join.id, position)
            return
    review(context, join)


def review(context: FlowContext, join: Run) -> None:
    """Check all of a join's upstreams again, and then queue it, skip it or leave it waiting."""
    store, job, flow = context.store, context.job(join.job), Flow.of(join)
    if not is_still_joining(context, join):
        return
    is_root = join.root == join.job_id or join.trigger != Trigger.UPSTREAM
    if not (job and context.is_readable(job.name) and (job.spec.after or is_root)):
        skip(context, join, Cause(CauseKind.NO_LONGER_FOLLOWS))
        return
    results, awaited, refusal = [], [], None
    for position, (name, edge) in enumerate(map(split_edge, [] if is_root else job.spec.after)):
        result = _result(context, name, flow)
        if result and result.finished_at is not None:
            results.append(result)
            refusal = refusal or _refusal(edge, result)
        elif result or refusal or _will_end(context, name, flow):
            awaited.append(position)
        else:
            upstream = context.job(name)
            upstream_id = upstream.id if upstream else None
            refusal = Cause(CauseKind.UPSTREAM_HAS_NO_RUN, job_id=upstream_id, job=name)
    if refusal:
        # Downstream jobs that always run need these inputs.
        store.flows.set_inputs(join.id, passed_on(context, results))
        skip(context, join, refusal)
        return
    if store.flows.awaited(join.id) is None:
        detail = {"scheduled_at": format_instant(join.slot), "trigger": join.trigger}
        store.events.add(context.now, "run.queued", job.id, job.name, join.id, **detail)
    if awaited:
        store.flows.await_upstream(join.id, awaited[0])
    else:
        enqueue_join(context, job, join, passed_on(context, results))


def _result(context: FlowContext, name: str, flow: Flow) -> Run | None:
    """`run --at` redoes a part of a slot, so an upstream outside that part keeps its result."""
    if (job := context.job(name)) is None:
        return None
    result = context.result(job, flow)
    if result or not flow.origin.is_manual_for_slot or _will_end(context, name, flow):
        return result
    rows = context.store.history.touching(job.id, flow.slot, flow.slot)
    ran = [row for row in rows if row.finished_at is None or not never_ran(row)]
    return ran[-1] if ran and ran[-1].finished_at is not None else None


def _refusal(edge: str, result: Run) -> Cause | None:
    if flow_never_began(result):
        return did_not_run(result)
    if is_met(edge, result.status):
        return None
    return result.as_cause(CauseKind.UPSTREAM_ENDED)


def did_not_run(upstream: Run) -> Cause:
    """The cause names no run, so that the rows of consecutive slots can be merged."""
    return Cause(CauseKind.UPSTREAM_DID_NOT_RUN, job_id=upstream.job_id, job=upstream.job)


def _will_end(context: FlowContext, name: str, flow: Flow) -> bool:
    """Whether a job that has no row in this flow is sure to get one."""
    store, ahead, seen = context.store, [name], {name}
    while ahead:
        job = context.job(ahead.pop())
        if job is None:
            continue
        if rows := store.history.last_attempts(job.id, *flow):
            # New rows come only from an end that has yet to be followed up: that of a run which
            # has a root, or of slots at which a root did not run.
            last, changed = rows[0], store.changes.runs
            is_pending = last.finished_at is None or any(row.id in changed for row in rows)
            is_sure = is_pending and bool(last.root or changed.get(last.id))
        elif job.state not in LIVE or not context.is_readable(job.name):
            continue
        else:
            is_sure = (job.name, flow) in context.certain_to_finish or _is_coming(
                context, job, flow
            )
            ahead += (further := set(context.upstream(job.name)) - seen)
            seen |= further
        if is_sure:
            context.certain_to_finish.add((name, flow))
            return True
    return False


def _is_coming(context: FlowContext, job: Job, flow: Flow) -> bool:
    """Whether a root has yet to admit this slot, for example because jitter delays it."""
    if not job.spec.timed or job.cursor >= flow.slot:
        return False
    is_current = flow.origin == context.store.schedule_origin(context.now)
    return is_current and job.timetable().after(flow.slot - 1) == flow.slot


def passed_on(context: FlowContext, runs: list[Run]) -> Values:
    """Merge these runs' inputs and then their outputs, stopping once over the size limit."""
    values: Values = {}
    size = 0
    given = (context.store.flows.inputs(run.id) for run in runs)
    for source in (given, (decode_values(run.outputs) for run in runs)):
        for key, text in (item for each in source for item in each.items()):
            size += len(text) - len(values[key]) if key in values else len(key) + len(text)
            values[key] = text
            if size > LARGEST_INPUT:
                return values
    return values
