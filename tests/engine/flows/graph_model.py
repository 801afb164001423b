"""Random graphs of jobs, and their outcome by docs/reference/flows.md. It uses none of cronwise."""

from collections import Counter
from typing import NamedTuple

TICK = 600_000  # Every slot is a multiple of this.
GRACE = 60_000
RESOURCES, GROUPS = ("db", "disk"), ("batch", "web")
ENDINGS = ("success", "always", "failure")


class Node(NamedTuple):
    """A job. It follows only jobs with lower numbers, and nests only one with a higher."""

    after: dict[int, str]
    every: int  # In ticks, for a root. With 0 it is manual.
    catch_up: str
    flow: int | None
    retries: int
    failures: list[int]  # How many attempts fail before one succeeds, for each slot in turn.
    resources: list[str]
    group: str | None
    priority: str | None

    def fails(self, slot, earlier_tries):
        return earlier_tries < self.failures[slot // TICK % len(self.failures)]


class Plan(NamedTuple):
    nodes: list[Node]
    workers: int
    capacities: dict[str, int]
    quotas: dict[str, int]


def random_edges(dice, number):
    """Mostly few, and often to the job just before, so that flows are deep and get far."""
    upstreams = dice.choices([number - 1, *range(number)], k=dice.choice([1, 1, 1, 2, 2, 3]))
    return {upstream: dice.choice(ENDINGS) for upstream in upstreams}


def random_plan(dice):
    size, nodes = dice.randint(4, 8), []
    roots = dice.choice([1, 1, 2, 2, 3])
    for number in range(size):
        is_nested = any(node.flow == number for node in nodes)
        is_root = number < roots or (is_nested and dice.random() < 0.6)
        is_nest = number < size - 1 and dice.random() < 0.2
        node = Node(
            after={} if is_root else random_edges(dice, number),
            every=dice.choice([1, 1, 1, 2, 3]) if number < roots else 0,
            catch_up=dice.choice(["all", "all", "skip", "latest"]) if number < roots else "all",
            flow=dice.randint(number + 1, size - 1) if is_nest else None,
            retries=dice.choice([0, 1, 2] if is_nest else [0, 0, 0, 1, 2]),
            failures=dice.choices([0, 0, 0, 1, 1, 2, 99], k=3),
            resources=[] if is_nest else dice.sample(RESOURCES, dice.choice([0, 0, 1, 2])),
            group=dice.choice([None, *GROUPS]),
            priority=dice.choice([None, "low", "critical"]),
        )
        nodes.append(node)
    capacities, quotas = (
        {name: dice.randint(1, 2) for name in names if dice.random() < 0.6}
        for names in (RESOURCES, GROUPS)
    )
    return Plan(nodes, dice.randint(1, 4), capacities, quotas)


def is_met(ending, result):
    return ending == "always" or result == {"success": "succeeded", "failure": "failed"}[ending]


class Model:
    """Results and tries are by (job, path, slot). A path lists the `--flow` jobs around a run."""

    def __init__(self, nodes, now):
        self.nodes, self.now = nodes, now
        self.results = {}
        self.tries = Counter()
        self.behind_a_miss = set()

    def wake(self, now):
        """The daemon looks at the clock. No result depends on the order in which runs end."""
        ticks = range(self.now - self.now % TICK + TICK, now + 1, TICK)
        self.now, ran = now, {slot: {} for slot in ticks}
        for number, node in enumerate(self.nodes):
            due = [slot for slot in ticks if node.every and slot % (node.every * TICK) == 0]
            for slot in due:
                wanted = {"all": True, "latest": slot == due[-1], "skip": now - slot <= GRACE}
                ran[slot][number] = wanted[node.catch_up]
        for slot, roots in ran.items():
            missed = [number for number in roots if not roots[number]]
            for number in self.following(missed):
                self.results[number, (), slot] = "missed" if number in missed else "skipped"
                self.behind_a_miss.add((number, (), slot))
            members = [each for each in self.following(roots) if each not in self.following(missed)]
            self._run_flow(members, roots, (), slot)

    def following(self, roots):
        """They and all that follows them, upstreams first."""
        found = set(roots)
        for number, node in enumerate(self.nodes):
            if found & node.after.keys():
                found.add(number)
        return sorted(found)

    def intervals_before(self, number):
        roots = [each for each in range(number + 1) if number in self.following([each])]
        return {self.nodes[each].every for each in roots} - {0}

    def _run_flow(self, members, roots, path, slot):
        for number in members:
            key = (number, path, slot)
            if self.results.get(key) == "succeeded":
                continue  # In an earlier attempt of the run that it is nested in.
            edges = {} if number in roots else self.nodes[number].after
            can_run = all(
                upstream in members and is_met(ending, self.results[upstream, path, slot])
                for upstream, ending in edges.items()
            )
            self.results[key] = self._run_job(*key) if can_run else "skipped"

    def _run_job(self, number, path, slot):
        node, key = self.nodes[number], (number, path, slot)
        while True:
            if node.flow is None:
                has_failed = node.fails(slot, self.tries[key])
            else:
                members, inner = self.following([node.flow]), (*path, number)
                self._run_flow(members, [node.flow], inner, slot)
                has_failed = any(self.results[each, inner, slot] == "failed" for each in members)
            self.tries[key] += 1
            if not has_failed or self.tries[key] > node.retries:
                return "failed" if has_failed else "succeeded"
