"""Random flows on the real scheduler and store: against a model, and under a user's meddling.

To search further than the suite does, set GRAPH_EXAMPLES to a few thousand. That is unseeded.
"""

import os
import tempfile
from collections import Counter, defaultdict
from contextlib import closing, contextmanager, suppress
from itertools import count, pairwise
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from graph_model import GRACE, TICK, Model, is_met, random_edges, random_plan
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from cronwise.background import retention
from cronwise.core.errors import BadInput
from cronwise.core.model.cause import WORDING
from cronwise.core.time.instants import format_instant
from cronwise.operations.jobs.define import edit_job
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs, resume_jobs
from cronwise.operations.planning.limits import set_group, set_resource
from cronwise.operations.runs import manual_runs
from cronwise.operations.runs.backfills import BackfillRequest, cancel_backfill, start_backfill
from cronwise.operations.runs.dead_letters import retry_run
from cronwise.store.flows import Flows
from support.rig import Rig

pytestmark = pytest.mark.own_rig

SEARCH = int(os.environ.get("GRAPH_EXAMPLES", "0"))
LONGEST_WAIT = 120  # In seconds. It is more than any retry's delay, jitter or timeout here.
FIRST_SLOT = ("reach_slot", 1, 0)


def result_of(row):
    return "failed" if row.status in ("timed_out", "lost") else row.status


class World:
    """It plays the runner and the user, and checks after each move what must always hold."""

    def __init__(self, rig, plan, options):
        self.rig, self.plan = rig, plan
        self.rows = {}  # Every row that was ever seen, so that pruning hides nothing.
        self.released = set()  # Those that have stopped waiting for upstreams.
        self.processes = {}  # For each run that was started, how many were before it at its slot.
        self.tries = Counter()
        self.ids = [None] * len(plan.nodes)
        self.edges = [node.after for node in plan.nodes]
        self.edges_changed = False
        self.backfills = []
        self.pruned_slots = set()
        self.pruned_skips = []
        self.new_names = (f"renamed-{number}" for number in count())
        for name, capacity in plan.capacities.items():
            set_resource(rig.space, name, {"capacity": capacity})
        for name, quota in plan.quotas.items():
            set_group(rig.space, name, {"workers": quota})
        for number, node in enumerate(plan.nodes):
            self.ids[number] = rig.add(f"job-{number}", **self._options(node) | options(number)).id
        for number, node in enumerate(plan.nodes):
            if node.flow is not None:
                rig.edit(self.job(number), flow=self.job(node.flow))

    def _options(self, node):
        options = {"retries": node.retries, "retry_delay": "1s", "retry_jitter": 0}
        options |= {"overlap": "queue", "max_queued": 1000, "catch_up": node.catch_up}
        extras = {"resource": node.resources, "group": node.group, "priority": node.priority}
        options |= {key: value for key, value in extras.items() if value}
        return options | self._schedule(node.after, node.every)

    def _schedule(self, after, every):
        if after:
            return {"after": [f"{self.job(each)}:{ending}" for each, ending in after.items()]}
        return (
            {"every": f"{every * TICK}ms", "start": format_instant(0)}
            if every
            else {"manual": True}
        )

    def job(self, number):
        return str(self.ids[number % len(self.ids)])

    def number(self, row):
        return self.ids.index(row.job_id)

    def key(self, row):
        path = tuple(self.ids.index(int(each)) for each in row.origin.split("/")[1:])
        return self.number(row), path, row.slot

    def stored(self):
        return self.rig.space.store.history.newest(None)[::-1]

    def unfinished(self):
        return [row for row in self.rows.values() if row.finished_at is None]

    def story(self):
        def tick(slot):
            return f"{slot % (144 * TICK) / TICK:g}"

        return "\n".join(
            f"{row.id} job-{self.number(row)} {row.origin} {tick(row.slot)}..{tick(row.last_slot)}"
            f" x{row.slots} #{row.attempt} {row.status} {row.wait or ''}"
            f" {row.state} {row.reason or ''}"
            for row in self.rows.values()
        )

    def play(self, moves, order):
        self.step()
        for name, *arguments in moves:
            getattr(self, name)(*arguments)
            self.look()
        self.drain(order)

    def drain(self, order):
        idle = 0
        self.step()
        for turn in range(5000):
            if not self.unfinished():
                break
            idle = 0 if self.rig.running else idle + 1
            assert idle < LONGEST_WAIT, "runs are left, and nothing starts"
            self.end(order[turn % len(order)], True) if self.rig.running else self.wait(1000, True)
        assert not self.unfinished() and not self.rig.running
        assert not [row for row in self.stored() if row.state == "retrying"]
        for backfill in map(self.rig.space.store.backfills.get, self.backfills):
            assert backfill.finished_at is not None
            assert backfill.state == "cancelled" or backfill.ended == backfill.total

    # What the daemon, the clock and the runner do.

    def step(self):
        self.rig.step()
        self.look()

    def restart(self):
        self.rig.restart()

    def wait(self, length, is_seen):
        self.rig.now += length
        if is_seen:
            self.step()

    def reach_slot(self, ticks, lateness):
        self.wait(ticks * TICK - self.rig.now % TICK + lateness, True)

    def end(self, choice, is_seen):
        if running := list(self.rig.running):
            row = self.rows[running[choice % len(running)]]
            result = {"exit_code": 0}
            if row.id in self.rig.told_to_stop() and choice % 4 != 3:  # Or the stop came too late.
                result = {"signal": 15, "stopped": "request"}
            elif self.plan.nodes[self.number(row)].fails(row.slot, self.processes[row.id]):
                result = {"signal": 15, "stopped": "timeout"} if choice % 2 else {"exit_code": 1}
            self.rig.end(row.id, **result)
        if is_seen:
            self.step()

    def work(self, choices):
        for choice in choices:
            self.end(choice, True) if self.rig.running else self.wait(2000, True)

    # What a user does. A refusal is a fair answer.

    def command(self, operation, *arguments):
        with suppress(BadInput):
            return operation(self.rig.space, *arguments)

    def edit(self, number, options, name=None):
        return self.command(edit_job, self.job(number), options, [], name, self.rig.caller)

    def pause(self, number, length):
        self.command(pause_jobs, [self.job(number)], length)

    def cancel(self, number, kill):
        self.command(cancel_jobs, [self.job(number)], kill)

    def resume(self, choice):
        if stopped := [job for job in self.rig.space.store.jobs.all(True) if job.state != "active"]:
            self.command(resume_jobs, [stopped[choice % len(stopped)].name])

    def kill(self, choice, whole_job):
        if rows := self.unfinished():
            row = rows[choice % len(rows)]
            # It would wait for half a real second for the run to end.
            with patch.object(manual_runs, "time", SimpleNamespace(monotonic=count().__next__)):
                if whole_job and row.status == "running":
                    self.command(manual_runs.kill_job, str(row.job_id))
                else:
                    self.command(manual_runs.kill_run, str(row.id))

    def reschedule(self, number, after, every):
        number %= len(self.ids)
        after = {each % number: ending for each, ending in after.items() if number}
        if self.edit(number, self._schedule(after, every)):
            self.edges_changed |= after != self.edges[number]
            self.edges[number] = after
            if after:  # It may join flows that are under way, at slots whose rows it no longer has.
                kept = {row.id for row in self.stored()}
                self.rows = {row.id: row for row in self.rows.values() if row.id in kept}

    def rename(self, number):
        self.edit(number, {}, next(self.new_names))

    def run(self, number, downstream):
        self.command(manual_runs.request_run, self.job(number), downstream)

    def retry(self, choice, downstream, dead_only):
        # Of a flow that was rightly pruned, nothing can know what has succeeded.
        rows = [row for row in self.stored() if row.slot not in self.pruned_slots]
        if rows := [row for row in rows if row.is_dead_letter or not dead_only]:
            self.command(retry_run, str(rows[-1 - choice % len(rows)].id), downstream)

    def backfill(self, number, ticks, *how):
        request = BackfillRequest(self.rig.now - ticks * TICK, self.rig.now, *how)
        if backfill := self.command(start_backfill, self.job(number), request):
            self.backfills.append(backfill.id)

    def cancel_backfill(self, choice):
        backfills = map(self.rig.space.store.backfills.get, self.backfills)
        if running := [each.id for each in backfills if each.state == "running"]:
            self.command(cancel_backfill, str(running[choice % len(running)]))

    def prune(self):
        before = self.stored()
        # Its steps are limited in real time, which would differ between two runs of a case.
        with patch.object(retention, "time", SimpleNamespace(monotonic=float)):
            self.rig.prune()
        kept = self.stored()
        open_rows = [row for row in kept if row.finished_at is None or row.is_dead_letter]
        # An edit of edges can take a job out of the flows that it was in.
        needed = {(row.origin, row.trace) for row in open_rows if not self.edges_changed}
        kept_ids = {row.id for row in kept}
        for row in (each for each in before if each.id not in kept_ids):
            is_needed = row.trigger == "upstream" and (row.origin, row.trace) in needed
            assert not is_needed, f"run {row.id} was pruned, and its flow is not done with"
            self.pruned_slots |= {row.slot, *range(row.slot, row.last_slot + 1, TICK)}
            if row.trigger == "upstream" and row.status == "skipped":
                self.pruned_skips.append(row)

    # What must always hold.

    def look(self):
        ended_before = {row.id for row in self.rows.values() if row.finished_at is not None}
        changed = [row for row in self.stored() if row != self.rows.get(row.id)]
        for row in changed:
            assert row.id not in ended_before or row.status == self.rows[row.id].status
            self.rows[row.id] = row
            if row.trace is None:
                self._forget_pruned_skips(row)
        lines = defaultdict(list)
        for row in sorted(self.rows.values(), key=lambda row: (row.slot, row.attempt)):
            lines[row.job_id, row.origin].append(row)
        for line in {(row.job_id, row.origin) for row in changed}:
            self._check_line(lines[line])
        for row in changed:
            is_in_line = row.status == "queued" and row.state != "joining"
            if (is_in_line or row.started_at is not None) and row.id not in self.released:
                self.released.add(row.id)
                self._check_edges(row, lines, ended_before)
        self._check_processes()

    def _forget_pruned_skips(self, row):
        """A stopped root accounts for its slots late, when a join's skips there may have gone."""
        for old in self.pruned_skips:
            is_same_line = (old.job_id, old.origin) == (row.job_id, row.origin)
            if is_same_line and old.slot <= row.last_slot and row.slot <= old.last_slot:
                self.rows.pop(old.id, None)

    def _check_line(self, rows):
        """The rows of one job and origin."""
        for one, other in pairwise(rows):
            if one.slot == other.slot:
                assert one.attempt < other.attempt, f"run {other.id} repeats an attempt"
                assert one.finished_at is not None, f"run {other.id} overtakes an attempt"
                assert one.status != "succeeded", f"run {other.id} comes after a success"
                assert one.slots == other.slots == 1, f"run {other.id} is an attempt at a stretch"
            else:
                assert one.last_slot < other.slot, f"runs {one.id} and {other.id} share a slot"

    def _check_edges(self, row, lines, ended_before):
        """Judged as it enters its job's line, since a later edit or retry does not call it back."""

        def attempts(job_id):
            rows = lines[job_id, row.origin]
            return [each for each in rows if each.slot <= row.slot <= each.last_slot]

        before = [each for each in attempts(row.job_id) if each.attempt < row.attempt][-1:]
        is_retry = any(result_of(one) == "failed" and one.id not in ended_before for one in before)
        if row.trigger != "upstream" or row.root == row.job_id or row.by_hand or is_retry:
            return
        for upstream, ending in self.edges[self.number(row)].items():
            rows = attempts(self.ids[upstream])
            assert rows, f"run {row.id} has no job-{upstream} before it"
            assert rows[-1].finished_at is not None, f"run {row.id} is ahead of run {rows[-1].id}"
            # A failure stands if its retry was dropped.
            last_to_run = next((each for each in rows[::-1] if each.started_at), rows[-1])
            assert is_met(ending, result_of(last_to_run)), f"run {row.id} has an unmet edge"

    def _check_processes(self):
        plan, running = self.plan, [self.rows[run_id] for run_id in self.rig.running]
        for row in running:
            assert row.status == "running"
            if row.id not in self.processes:
                self.processes[row.id] = self.tries[row.job_id, row.origin, row.slot]
                self.tries[row.job_id, row.origin, row.slot] += 1
        assert len(self.rig.started) == len(self.processes), "a run was started twice"
        nodes = [plan.nodes[self.number(row)] for row in running]
        assert len(nodes) <= plan.workers
        for name, holders in Counter(name for node in nodes for name in node.resources).items():
            assert holders <= plan.capacities.get(name, 1)
        for name, quota in plan.quotas.items():
            assert sum(node.group == name for node in nodes) <= quota
        for backfill_id in self.backfills:
            own = [row for row in self.unfinished() if row.origin == f"backfill.{backfill_id}"]
            slots = {row.slot for row in own if row.trigger == "backfill" and row.attempt == 1}
            assert len(slots) <= self.rig.space.store.backfills.get(backfill_id).parallel


class ModelledWorld(World):
    def __init__(self, rig, plan, options):
        super().__init__(rig, plan, options)
        self.model = Model(plan.nodes, rig.now)

    def step(self):
        self.model.wake(self.rig.now)
        super().step()

    def check_results(self):
        results, tries = {}, Counter()
        for row in self.rows.values():
            number, path, _ = self.key(row)
            within = [(number, path, slot) for slot in range(row.slot, row.last_slot + 1, TICK)]
            covered = [key for key in within if key in self.model.results]
            if row.slots > 1:
                assert set(covered) <= self.model.behind_a_miss, f"run {row.id} swallows a flow"
            # Where roots of different intervals both missed slots, a stretch counts those of one.
            is_mixed = row.slots > 1 and len(self.model.intervals_before(number)) > 1
            assert len(covered) == row.slots or (is_mixed and len(covered) > row.slots)
            results |= dict.fromkeys(covered, result_of(row))
            tries[self.key(row)] += row.started_at is not None
        assert results == self.model.results
        assert +tries == self.model.tries


@contextmanager
def world_of(kind, plan, options, **config):
    with (
        tempfile.TemporaryDirectory(prefix="cronwise-graphs-") as folder,
        closing(Rig(Path(folder), workers=plan.workers, grace=GRACE, **config)) as rig,
    ):
        world = kind(rig, plan, options)
        try:
            yield world
        except BaseException:
            note(world.story())
            raise


def random_order(dice):
    return dice.choices(range(12), k=dice.randint(2, 8))


def random_event(dice):
    return dice.choice(
        [
            ("reach_slot", 1, 0),
            ("reach_slot", dice.randint(1, 5), dice.choice([0, TICK // 2])),
            *[("work", random_order(dice))] * 3,
            ("end", dice.randrange(12), dice.random() < 0.5),
            ("wait", dice.choice([1000, 5000]), dice.random() < 0.5),
            ("restart",),
        ]
    )


def random_action(dice):
    choice, flag, mostly = dice.randrange(12), dice.random() < 0.5, dice.random() < 0.75
    return dice.choice(
        [
            ("pause", choice, dice.choice([None, 3000, 2 * TICK])),
            ("cancel", choice, flag),
            *[("resume", choice)] * 2,
            ("kill", choice, flag),
            ("reschedule", choice, random_edges(dice, 8), 1),
            ("reschedule", choice % 4, {}, dice.randint(0, 3)),
            ("rename", choice),
            ("run", choice % 4, mostly),
            *[("retry", choice, mostly, True)] * 3,
            ("retry", choice, mostly, flag),
            ("backfill", choice, dice.randint(1, 4), mostly, dice.randint(1, 3), choice % 5 == 4),
            ("cancel_backfill", choice),
            *[("prune",)] * 2,
        ]
    )


def random_policy(dice):
    options = {"fail_fast": True, "max_queued": 1, "timeout": "20s", "jitter": "4s"}
    options["overlap"] = dice.choice(["skip", "replace", "allow"])
    return {key: value for key, value in options.items() if dice.random() < 0.3}


def run_against_the_model(plan, moves, order):
    # Otherwise a root's next slot would supersede its retry, and results would depend on timing.
    nodes = [node if node.catch_up == "all" else node._replace(retries=0) for node in plan.nodes]
    with world_of(ModelledWorld, plan._replace(nodes=nodes), lambda _: {}) as world:
        world.play([FIRST_SLOT, *moves], order)
        world.check_results()


def run_with_a_user(plan, policies, moves, order, keep):
    def options(number):
        return policies[number % len(policies)]

    with world_of(World, plan, options, keep_runs=keep, keep_dead=keep) as world:
        world.play([FIRST_SLOT, *moves], order)
        # Traces and manual origins are random, so they would differ between two runs of a case.
        rows = [row._replace(trace=None, origin=None) for row in world.rows.values()]
        return rows, [(event.at, event.kind, event.run_id) for event in world.rig.events()]


def random_case(seed):
    dice = Random(seed)
    moves = [random_event(dice) for _ in range(dice.randint(4, 16))]
    return {"plan": random_plan(dice), "moves": moves, "order": random_order(dice)}


def random_case_with_a_user(seed):
    dice, makers = Random(seed), [random_event] * 3 + [random_action] * 2
    return {
        "plan": random_plan(dice),
        "policies": [random_policy(dice) for _ in range(3)],
        "moves": [dice.choice(makers)(dice) for _ in range(50)],
        "order": random_order(dice),
        "keep": dice.randint(1, 3),
    }


# A case comes from one seed, since the first examples that Hypothesis builds piece by piece are too
# small and alike to find much. So there is nothing to shrink: a failure prints its case and rows.
seeds = st.binary(min_size=8, max_size=8)
searching = settings(max_examples=SEARCH or 25, derandomize=not SEARCH, phases=[Phase.generate])


@searching
@given(seeds.map(random_case))
def test_each_job_has_the_models_result_at_each_slot(case):
    run_against_the_model(**case)


@pytest.mark.slow
@searching
@given(seeds.map(random_case_with_a_user))
def test_flows_stay_sound_whatever_a_user_does(case):
    run_with_a_user(**case)


comparing = settings(searching, max_examples=SEARCH or 4)


@pytest.mark.slow
@comparing
@given(seeds.map(random_case_with_a_user))
def test_the_fast_path_of_follow_ups_gives_what_the_slow_one_does(case):
    fast = run_with_a_user(**case)
    with patch.object(Flows, "affecting_other_runs", lambda self, run_ids: set(run_ids)):
        assert run_with_a_user(**case) == fast


@pytest.mark.slow
@comparing
@given(seeds.map(random_case_with_a_user))
def test_rewording_every_reason_changes_nothing_that_happens(case):
    usual = run_with_a_user(**case)
    # Each kind gets the sentence of another, so whatever went by wording would be misled.
    words, sentences = zip(*WORDING.values(), strict=True)
    swapped = zip(words, sentences[::-1], strict=True)
    with patch.dict(WORDING, zip(list(WORDING), swapped, strict=True)):
        assert run_with_a_user(**case) == usual
