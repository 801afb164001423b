"""What was promised about edges, values and nested flows. A flow is an origin and a slot."""

from chaos.evidence import FAILURES, attempts_by_run, grouped
from chaos.flows import LAST


class _Flows:
    """The evidence, by job and flow."""

    def __init__(self, evidence):
        self.jobs = {job.name: job for job in evidence.jobs if job.in_flow}
        self.attempts = {
            (name, (origin, slot)): rows
            for (name, origin, slot), rows in attempts_by_run(evidence).items()
            if name in self.jobs and evidence.in_right_year(slot)
        }
        marks = [mark for mark in evidence.marks if mark.job in self.jobs]
        marks = [mark for mark in marks if evidence.in_right_year(mark.scheduled_at)]
        self.starts = [mark for mark in marks if mark.kind == "start"]
        self._wrote = {mark.run for mark in marks if mark.kind == "wrote"}
        self._marks = grouped(marks, lambda mark: (mark.job, _flow_of(mark)))
        self._inner = {
            (self.jobs[name].within, _outer(flow)): flow
            for name, flow in [*self.attempts, *self._marks]
            if self.jobs[name].within
        }

    def inside(self, name, flow):
        """Each job that a `--flow` job runs, with the nested flow that it runs in."""
        inner = self._inner.get((name, flow))
        return [(job.name, inner) for job in self.jobs.values() if job.within == name]

    def times(self, name, flow):
        """The times of its marks. A `--flow` job has no process, so those of its jobs count."""
        places = self.inside(name, flow) or [(name, flow)]
        return [mark.uptime for place in places for mark in self._marks.get(place, [])]

    def result(self, name, flow):
        """Its last attempt, unless that is a retry which was dropped."""
        rows = self.attempts.get((name, flow), [])
        if rows[1:] and not rows[-1]["started_at"] and rows[-2]["status"] in FAILURES:
            return rows[-2]
        return rows[-1] if rows else None

    def is_met(self, upstream, ending, flow):
        result = self.result(upstream, flow)
        if result is None:
            return False
        if ending == "always":
            edges = self.jobs[upstream].edges
            return bool(result["started_at"]) or any(self.is_met(u, ending, flow) for u in edges)
        return result["status"] in (FAILURES if ending == "failure" else ["succeeded"])

    def expected(self, name, flow):
        """The values that it should be passed."""
        job = self.jobs[name]
        if job.within and not job.edges:
            return self.expected(job.within, _outer(flow))
        return self._passed_on([(upstream, flow) for upstream in job.edges])

    def _passed_on(self, places):
        sources = [*(self.expected(*at) for at in places), *(self._written(*at) for at in places)]
        return {key: value for source in sources for key, value in source.items()}

    def _written(self, name, flow):
        if inside := self.inside(name, flow):
            return self._passed_on(inside) if all(inner for _, inner in inside) else {}
        run = self.result(name, flow)
        if run is None:
            return {}
        # A full disk can refuse the values. An interrupted run may not have written its mark.
        ended_itself = run["status"] in ("succeeded", "failed")
        wrote = run["id"] in self._wrote if ended_itself else run["outputs"]
        return dict.fromkeys([name, LAST], str(run["id"])) if wrote else {}


def _flow_of(mark):
    return mark.origin, mark.scheduled_at


def _outer(flow):
    return flow[0].rpartition("/")[0], flow[1]


def started_against_an_edge(evidence):
    flows = _Flows(evidence)
    begun = {(mark.job, _flow_of(mark)) for mark in flows.starts}
    begun |= {(nest, _outer(flow)) for name, flow in begun if (nest := flows.jobs[name].within)}
    for name, flow in sorted(begun):
        start = min(flows.times(name, flow))
        for upstream, ending in flows.jobs[name].edges.items():
            if not flows.is_met(upstream, ending, flow):
                result = flows.result(upstream, flow)
                yield f"{name} ran in {flow} without {upstream}:{ending}, which has {result}"
            if (end := max(flows.times(upstream, flow), default=0)) > start:
                yield f"{name} started in {flow} at {start}, but {upstream} ran until {end}"


def skipped_though_edges_were_met(evidence):
    """Skipping everything would satisfy every other check."""
    flows = _Flows(evidence)
    for (name, flow), (*_, last) in flows.attempts.items():
        blames_upstream = last["status"] == "skipped" and last["cause"] == "upstream"
        edges = flows.jobs[name].edges.items()
        if blames_upstream and all(flows.is_met(*edge, flow) for edge in edges):
            yield f"run {last['id']} of {name} was skipped in {flow}: {last['reason']}"


def given_wrong_values(evidence):
    flows = _Flows(evidence)
    for mark in flows.starts:
        if mark.given != (expected := flows.expected(mark.job, _flow_of(mark))):
            yield f"run {mark.run} of {mark.job} was given {mark.given}, not {expected}"


def nested_flow_is_wrong(evidence):
    """A `--flow` job ends as its jobs did, and a retry repeats only what did not succeed."""
    flows = _Flows(evidence)
    for (name, flow), attempts in flows.attempts.items():
        if nest := flows.jobs[name].within:
            tries = [
                run for run in flows.attempts.get((nest, _outer(flow)), []) if run["started_at"]
            ]
            numbers = [run["attempt"] for run in attempts]
            repeated = any(run["status"] == "succeeded" for run in attempts[:-1])
            if repeated or numbers != list(range(1, len(tries) + 1))[: len(numbers)]:
                yield f"{nest} was tried {len(tries)} times, and {name} in it has {attempts}"
        elif (inside := flows.inside(name, flow)) and flows.result(name, flow)["started_at"]:
            status = flows.result(name, flow)["status"]
            results = [run["status"] if (run := flows.result(*at)) else None for at in inside]
            if (
                None in results
                or (status == "succeeded" and set(results) != {"succeeded"})
                or (status == "failed" and set(results).isdisjoint(FAILURES))
            ):
                yield f"{name} has {status} in {flow}, but the jobs in it have {results}"
