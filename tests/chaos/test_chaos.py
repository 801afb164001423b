from copy import deepcopy

import pytest

from chaos import sabotage
from chaos.checks import Alert, findings
from chaos.faults import Faults
from chaos.session import run_chaos


def test_the_promises_hold_and_each_check_can_fail(cronwise):
    evidence, faults, surprises = run_chaos(cronwise, seed=1, count=3 * len(Faults.KINDS))
    assert findings(evidence) == {}
    assert surprises == []
    assert set(faults) == {kind.__name__ for kind in Faults.KINDS}
    assert {"succeeded", "failed", "missed"} <= {run["status"] for run in evidence.runs}
    assert max(run["attempt"] for run in evidence.runs) == 3

    for check, forge in FORGERIES:
        forged = deepcopy(evidence)
        forge(forged)
        assert check in findings(forged)


def a_success(evidence):
    """Of a slot that was owed beyond doubt: one within a schedule that was never edited."""
    steady = {job.name for job in evidence.jobs if len(job.grids) == 1}
    runs = [run for run in evidence.runs if run["status"] == "succeeded" and run["job"] in steady]
    runs = [run for run in runs if run["attempt"] == 1]
    return sorted(runs, key=lambda run: run["scheduled_at"])[len(runs) // 2]


def run_side_by_side(evidence, jobs):
    mark = evidence.marks[0]
    for number, job in enumerate(jobs):
        evidence.marks += [mark._replace(job=job, run=-number, uptime=at) for at in (1, 2)]


FORGERIES = [
    ("started_twice", lambda e: e.marks.extend(e.marks)),
    ("history_is_untrue", lambda e: a_success(e).update(exit_code=9)),
    ("history_is_untrue", lambda e: a_success(e).update(status="missed", started_at=None)),
    ("slot_not_accounted_once", lambda e: e.runs.remove(a_success(e))),
    ("slot_not_accounted_once", lambda e: e.runs.append(a_success(e))),
    ("retried_wrongly", lambda e: a_success(e).update(attempt=2)),
    ("retried_wrongly", lambda e: a_success(e).update(dead=True)),
    ("alert_lost_or_false", lambda e: e.alerts.clear()),
    ("alert_lost_or_false", lambda e: e.alerts.append(Alert(a_success(e)["id"], 1))),
    ("forbidden_overlap", lambda e: run_side_by_side(e, [e.jobs[0].name] * 4)),
    ("pool_exceeded", lambda e: run_side_by_side(e, [job.name for job in e.jobs[:9]])),
    ("work_left_undone", lambda e: e.marks.clear()),
    ("left_unfinished", lambda e: a_success(e).update(status="running")),
    ("lost_without_cause", lambda e: a_success(e).update(status="lost", runner="unharmed")),
]


@pytest.mark.parametrize("broken_guard", [sabotage.unique_key, sabotage.journal])
def test_a_broken_guard_is_caught(cronwise, broken_guard):
    outcome = run_chaos(cronwise, seed=1, count=0, sabotage=broken_guard)
    assert "started_twice" in findings(outcome.evidence)
