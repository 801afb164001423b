"""From the end of a run to the jobs after it.

A job gets its row when its first upstream ends. The row waits outside the job's line until the
others have, and is skipped as soon as one of them ends otherwise, or turns out to have no run.
"""

from cronwise.core.jobs.job import LIVE, Job
from cronwise.core.model.graph import is_met, split_edge
from cronwise.core.model.outputs import LARGEST_INPUT, Values
from cronwise.core.model.run import Run, Status, Trigger, Wait
from cronwise.core.time.instants import format_instant
from cronwise.engine.flows.enqueue import add_outside_line, enter_line, skip
from cronwise.engine.flows.graph import (
    UPSTREAM,
    Flow,
    FlowContext,
    ending_in_words,
    flow_never_began,
)
from cronwise.engine.runs.unrun_slots import UnrunRow, record_left_out
from cronwise.store.flows import NotRun, decode_values
from cronwise.store.queue import Request


def pass_on(context: FlowContext, ended: Run) -> None:
    """`ended` is its job's result, in a flow that did begin."""
    flow, downstream = Flow.of(ended), context.downstream(ended.job)
    for job, edge in downstream:
        rows = context.store.history.last_attempts(job.id, *flow)
        if rows and is_join(rows[0]):
            _hear(context, job, rows[0], _refusal(ended.job, edge, ended))
        elif rows or ended.root is None:
            continue
        elif context.is_readable(job.name):
            request = Request(*flow, Trigger.UPSTREAM, ended.root, ended.root_priority, ended.trace)
            run = add_outside_line(context, job, request)
            review(context, _with_loan(context, run, ended) if len(downstream) == 1 else run)
        else:
            leave_out(context, job, flow, Status.MISSED, "the job's definition cannot be read")


def _with_loan(context: FlowContext, run: Run, before: Run) -> Run:
    """The only way on to a join keeps what that has lent, so that it need not lend at each step."""
    lent = max(
        (join.aged_priority or 0 for join in context.store.flows.joins_above(run)), default=0
    )
    if (priority := min(lent, before.aged_priority or 0)) <= (run.aged_priority or 0):
        return run
    context.store.queue.raise_priority(run.id, priority)
    return run._replace(aged_priority=priority)


def is_join(run: Run) -> bool:
    return run.waits_for == Wait.UPSTREAM and run.finished_at is None


def leave_out(context: FlowContext, job: Job, flow: Flow, status: Status, reason: str) -> None:
    """Give a job that has no row in this flow one that says why it did not run."""
    row = UnrunRow(flow.origin, Trigger.UPSTREAM, status, reason)
    record_left_out(context.store, job, NotRun.single(flow.slot), row, context.now)


def _hear(context: FlowContext, job: Job, join: Run, refusal: str | None) -> None:
    """Only the first upstream that has yet to end is watched, so a wide join takes linear time."""
    edges = job.spec.after if not refusal and context.is_readable(job.name) else []
    for position in range(context.store.flows.awaited(join.id) or 0, len(edges)):
        result = _result(context, split_edge(edges[position])[0], Flow.of(join))
        if result is None or result.finished_at is None:
            context.store.flows.await_upstream(join.id, position)
            return
    review(context, join)


def review(context: FlowContext, join: Run) -> None:
    """Look at all of its upstreams afresh, and let it run, wait or be skipped."""
    store, job, flow = context.store, context.job(join.job), Flow.of(join)
    is_root = join.root == join.job_id or join.trigger != Trigger.UPSTREAM
    if not (job and context.is_readable(job.name) and (job.spec.after or is_root)):
        skip(context, join, "the job no longer follows another, or cannot be read")
        return
    results, awaited, refusal = [], [], None
    for position, (name, edge) in enumerate(map(split_edge, [] if is_root else job.spec.after)):
        result = _result(context, name, flow)
        if result and result.finished_at is not None:
            results.append(result)
            refusal = refusal or _refusal(name, edge, result)
        elif result or refusal or _will_end(context, name, flow):
            awaited.append(position)
        else:
            refusal = f"{UPSTREAM}{name} has no run for this slot"
    if refusal:
        store.flows.hand_on(join.id, passed_on(context, results))  # To those that always run.
        skip(context, join, refusal)
        return
    if store.flows.awaited(join.id) is None:
        detail = {"scheduled_at": format_instant(join.slot), "trigger": join.trigger}
        store.events.add(context.now, "run.queued", job.id, job.name, join.id, **detail)
    if awaited:
        store.flows.await_upstream(join.id, awaited[0])
        store.flows.note(join.id)
    else:
        enter_line(context, job, join, passed_on(context, results))


def _result(context: FlowContext, name: str, flow: Flow) -> Run | None:
    job = context.job(name)
    return context.result(job, flow) if job else None


def _refusal(name: str, edge: str, result: Run) -> str | None:
    if flow_never_began(result):
        return f"{UPSTREAM}{name} did not run"
    return None if is_met(edge, result.status) else f"{UPSTREAM}{ending_in_words(result)}"


def _will_end(context: FlowContext, name: str, flow: Flow) -> bool:
    """Whether a job that has no row in this flow is sure to get one."""
    store, ahead, seen = context.store, [name], {name}
    while ahead:
        job = context.job(ahead.pop())
        if job is None:
            continue
        if rows := store.history.last_attempts(job.id, *flow):
            # Rows come only of an end that has yet to be heard of: that of a run which has a root,
            # or of slots at which a root did not run.
            last, news = rows[0], store.flows.news
            is_unheard = last.finished_at is None or any(row.id in news for row in rows)
            is_sure = is_unheard and bool(last.root or news.get(last.id))
        elif job.state not in LIVE or not context.is_readable(job.name):
            continue
        else:
            is_sure = (job.name, flow) in context.sure_to_end or _is_coming(context, job, flow)
            ahead += (further := set(context.upstream(job.name)) - seen)
            seen |= further
        if is_sure:
            context.sure_to_end.add((name, flow))
            return True
    return False


def _is_coming(context: FlowContext, job: Job, flow: Flow) -> bool:
    """Jitter, for one, can make a root later than another with the same slot."""
    if not job.spec.timed or job.cursor >= flow.slot:
        return False
    is_current = flow.origin == context.store.clock(context.now).origin
    return is_current and job.timetable().after(flow.slot - 1) == flow.slot


def passed_on(context: FlowContext, runs: list[Run]) -> Values:
    """What they were given, then what they wrote. It stops once that is too much to be of use."""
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
