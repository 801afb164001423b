"""Explaining waits for upstreams, resources, rates, quotas and inner runs."""

from cronwise.background.pool import describe_holders, is_short
from cronwise.core.audience import flag
from cronwise.core.jobs.job import State
from cronwise.core.model.cause import UPSTREAM_KINDS, ending_in_words
from cronwise.core.model.graph import reachable
from cronwise.core.model.nodes import unserved
from cronwise.core.model.run import VERDICTS, Run, Status, Trigger
from cronwise.core.options.flow_kinds import RATE
from cronwise.core.policy.capacity import Capacity, ShortageKind
from cronwise.core.text import counted, listed
from cronwise.core.time.durations import format_duration
from cronwise.engine.flows.enqueue import outer_run
from cronwise.engine.flows.graph import Flow, Graph
from cronwise.engine.flows.subflows import inner_flow
from cronwise.engine.reserve import Reserve
from cronwise.engine.waits import unmet_needs
from cronwise.operations.access.redaction import HIDDEN
from cronwise.operations.insight.why.story import Story
from cronwise.operations.planning.limits import capacity_now
from cronwise.operations.runs.instances import FlowStatus, Instances

_NAMED = 3


def some(words: list[str]) -> str:
    more = [f"{len(words) - _NAMED:,} more"] if len(words) > _NAMED + 1 else words[_NAMED:]
    return listed(words[:_NAMED] + more)


def tell_of_flow(story: Story, run: Run) -> None:
    """Begin the explanation of a run that its own schedule did not start."""
    graph, slot = Graph(story.space.store), story.time(story.slot or run.slot)
    if outer := outer_run(graph, Flow.of(run)):
        story.say(f"for the slot {slot}, within {story.redaction.run_name(outer)}")
    elif backfill := run.origin.backfill_id:
        story.say(f"for the slot {slot}, in backfill {backfill}", "backfill")
    else:
        upstreams = list(map(story.redaction.name, graph.upstream(run.job)))
        story.say(f"for the slot {slot}, after {some(upstreams) or 'another job'}")


def tell_first_cause(story: Story, run: Run) -> None:
    """Follow a chain of skipped upstreams back to the run that caused it, and name that run."""
    graph, flow, seen = Graph(story.space.store), Flow(run.origin, story.slot or run.slot), {run.id}
    while run.cause and run.cause.kind in UPSTREAM_KINDS:
        job = graph.store.jobs.get(run.cause.job_id or 0)
        result = job and graph.result(job, flow)
        if not result or result.id in seen or result.finished_at is None:
            return
        if not story.redaction.has(result.job):
            return
        seen.add(result.id)
        run = result
    reason = f": {story.reason(run)}" if run.reason else ""
    if run.status == Status.SUCCEEDED and run.by_hand and run.root is None:
        story.say(f"since then, {run.job} has been retried alone")
    else:
        ended = ending_in_words(run.status)
        story.say(f"the cause is that run {run.id} of {run.job} {ended}{reason}")


def tell_of_instance(story: Story) -> None:
    """Say what became of the slot later, and of the rest of its flow if that did not end well."""
    if not story.runs or story.slot is None:
        return
    instances = Instances(story.space, story.job)
    own, instance = story.runs[-1], instances.of_slot(story.slot)
    story.flow_status = instance.status if len(instances.jobs) > 1 else None
    latest, failure, resume = instance.runs.get(own.job), instance.failure, instance.resume
    if latest and latest.id > own.id and latest.status in VERDICTS:
        story.say(f"the slot was run again, and run {latest.id} {ending_in_words(latest.status)}")
    if failure and failure.job != own.job and own.status == Status.SUCCEEDED:
        what = f"{story.redaction.run_name(failure)} {ending_in_words(failure.status)}"
        story.say(f"its flow failed, as {what}")
    elif instance.status == FlowStatus.UNFINISHED:
        story.say("its flow is unfinished, as later jobs are still skipped")
    else:
        return
    if resume and story.redaction.has(resume.job):
        story.advise(resume.advice)


def tell_upstreams(story: Story, who: str, flow: Flow) -> None:
    graph, states = Graph(story.space.store), []
    for job in filter(None, map(graph.job, graph.upstream(story.job.name))):
        result = graph.result(job, flow)
        if result is None or result.finished_at is None:
            state = f"run {result.id} is {result.status}" if result else "it has yet to be queued"
            states.append(f"{job.name} ({state})" if story.redaction.has(job.name) else HIDDEN)
    story.say(f"{who} is waiting for upstream {some(states)}", "upstream")


def tell_of_coming_flow(story: Story) -> None:
    """Describe the flow that has yet to reach a downstream job, or else what starts one."""
    graph, history, name = Graph(story.space.store), story.space.store.history, story.job.name
    for job in filter(None, map(graph.job, reachable([name], graph.upstream)[1:])):
        for run in history.unfinished_of(job.id):
            if run.root and not history.last_attempts(story.job.id, *Flow.of(run)):
                tell_upstreams(story, f"for the slot {story.time(run.slot)}, it", Flow.of(run))
                return
        if job.state != State.ACTIVE:
            story.say(f"upstream {story.redaction.name(job.name)} is {job.state}", "upstream")
    roots = [job for job in graph.roots(name) if story.redaction.has(job.name)]
    times = [(at, job.name) for job in roots if (at := job.next_run_at())]
    if times and min(times)[0] > story.now:
        story.say(f"its flow next starts at {story.time(min(times)[0])}, with {min(times)[1]}")


def tell_needs(story: Story, who: str) -> None:
    spec = story.job.spec
    for name, at in unmet_needs(story.space.store, spec, story.now).items():
        last = f"its last was at {story.time(at)}" if at else "it has had none"
        within = format_duration(spec.needs_within)
        within += f": {last}" if story.redaction.has(name) else ""
        name = story.redaction.name(name)
        story.say(f"{who} is waiting for a success of {name} within {within}", "needs")


def tell_inner_runs(story: Story, outer: Run) -> None:
    runs = story.space.store.flows.unfinished(*inner_flow(outer))
    if states := [f"{story.redaction.name(run.job)} is {run.status}" for run in runs]:
        story.say(f"in its flow, {some(states)}", "flow")


def tell_what_it_lacks(story: Story, who: str, run: Run) -> None:
    """Explain why a ready run has not started."""
    space, lane, capacity = story.space, run.lane, capacity_now(story.space)
    capacity.workers = (
        capacity.workers
        if capacity.seats
        else (space.daemon() or {}).get("workers", capacity.workers)
    )
    lack, name = capacity.shortage(lane) or (None, "")
    resource, rate = capacity.resource(name), space.config.max_starts_per_second
    running = space.store.history.newest(None, Status.RUNNING)[::-1]
    if not capacity.is_served(lane):
        story.say(f"{who} is waiting, as {unserved(lane.queue)}", ShortageKind.QUEUE)
    elif lack == ShortageKind.QUEUE:
        story.say(f"{who} is waiting for a free worker of the queue {name}", ShortageKind.QUEUE)
    elif lack == ShortageKind.RESOURCE:
        holders = [run for run in running if name in run.lane.resources]
        held_by = some([story.redaction.run_name(run) for run in holders])
        story.say(f"{who} is waiting for the resource {name}, held by {held_by}", lack)
    elif lack == ShortageKind.BOOKING:
        booking = min(
            (each for each in capacity.bookings if each.resource == name), key=lambda b: b.end
        )
        words = f"booked by {booking.by} until {story.time(booking.end)} (booking {booking.id}"
        words += f": {booking.note})" if booking.note else ")"
        words = f"booked until {story.time(booking.end)}" if space.group else words
        story.say(f"{who} is waiting for the resource {name}, which is {words}", lack)
    elif lack == ShortageKind.RATE and (bucket := resource.bucket):
        limit, at = RATE.to_text(resource.rate), story.time(bucket.next_token_at(capacity.now))
        story.say(
            f"{who} is waiting for the rate of {name}, {limit}: the next start is at {at}", lack
        )
    elif lack == ShortageKind.QUOTA:
        quota = counted(capacity.group(name).workers or 0, "worker")
        story.say(f"{who} is waiting, as the group {name} is at its quota of {quota}", lack)
    elif capacity.free_workers > 0 and lane.resources and (first := _ahead(story, run)):
        names = listed(sorted({*lane.resources} & {*first.lane.resources}))
        words = f"the resource {names}, which is set aside for {story.redaction.run_name(first)}"
        story.say(f"{who} is waiting for {words}", ShortageKind.RESOURCE)
    elif capacity.free_workers > 0 and rate:
        story.say(f"{who} is waiting, as max_starts_per_second is {rate}", ShortageKind.RATE)
    elif _is_kept_from_reserve(story, run, capacity):
        words = "the free workers are kept for jobs that have nothing running"
        story.say(f"{who} is waiting, as {words}. {flag('max-running')} lifts that", "no_worker")
    elif lane.takes_worker and is_short(capacity, lane):
        holders_are = describe_holders(space, lane, story.redaction.has)
        story.say(f"{who} is waiting for a free worker: {holders_are}", "no_worker")
    else:
        story.say(f"{who} is ready and a worker is free, but no daemon has got to it", "held_up")


def _is_kept_from_reserve(story: Story, run: Run, capacity: Capacity) -> bool:
    store = story.space.store
    return not all(map(Reserve(store, capacity).admits, store.lanes.among([run.id])))


def _ahead(story: Story, run: Run) -> Run | None:
    lanes, wanted = story.space.store.lanes, {*run.lane.resources}
    heads = [h for h in lanes.heads() if h.id != run.id and wanted.intersection(h.lane.resources)]
    first = min(heads, key=lambda head: head.order, default=None)
    return first and story.space.store.history.get(first.id)


def is_part_of_flow(run: Run) -> bool:
    return run.trigger in (Trigger.UPSTREAM, Trigger.BACKFILL)
