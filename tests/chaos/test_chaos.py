import pickle

import pytest

from chaos import sabotage
from chaos.checks import CHECKS, findings
from chaos.evidence import Alert, attempts_by_run
from chaos.faults import Faults
from chaos.session import run_chaos

LONG_AGO, FAR_AHEAD = "2000-01-01T00:00:00Z", "2200-01-01T00:00:00Z"
BY_AN_EDGE = {"status": "skipped", "cause": "upstream"}


@pytest.mark.slow
@pytest.mark.alone
def test_the_promises_hold_and_each_check_can_fail(cronwise):
    evidence, faults, surprises = run_chaos(cronwise, seed=1, count=3 * len(Faults.KINDS))
    assert findings(evidence) == {}
    assert surprises == []
    assert set(faults) == {kind.__name__ for kind in Faults.KINDS}
    assert {"succeeded", "failed", "missed"} <= {run["status"] for run in evidence.runs}
    assert "timed_out" in {run["status"] for run in evidence.hung_runs}
    assert max(run["attempt"] for run in evidence.runs) == 3

    checks, original = {check.__name__: check for check in CHECKS}, pickle.dumps(evidence)
    assert {name for name, _ in FORGERIES} == set(checks)
    for number, (name, forge) in enumerate(FORGERIES):
        forged = pickle.loads(original)  # Many times faster than `deepcopy`.
        forge(forged)
        assert any(checks[name](forged)), f"forgery {number} got past {name}"

    # Only a later success, or the event, explains why a final failure is not a dead letter.
    for success_at, has_event in ((FAR_AHEAD, False), (LONG_AGO, True)):
        excused = pickle.loads(original)
        drop_a_dead_letter(excused, success_at, has_event)
        assert not any(checks["retried_wrongly"](excused))


def a_success(evidence):
    """Of a slot that was expected beyond doubt: one within a schedule that was never edited."""
    steady = {job.name for job in evidence.jobs if len(job.grids) == 1}
    runs = [run for run in evidence.runs if run["status"] == "succeeded" and run["job"] in steady]
    runs = [run for run in runs if run["attempt"] == 1 and not run["backfill"]]
    return sorted(runs, key=lambda run: run["scheduled_at"])[len(runs) // 2]


def run_side_by_side(evidence, jobs):
    mark = evidence.marks[0]
    for number, job in enumerate(jobs):
        evidence.marks += [mark._replace(job=job, run=-number, uptime=at) for at in (1, 2)]


def users_of(evidence, name):
    return [job.name for job in evidence.jobs if job.uses(name)]


def first_of(evidence, job, status="succeeded"):
    runs = [run for run in evidence.runs if run["job"] == job and run["status"] == status]
    runs = [run for run in runs if evidence.in_right_year(run["scheduled_at"])]
    return min(runs, key=lambda run: (run["attempt"], run["id"]))


def beside(evidence, run, job):
    """The last attempt of another job in the same flow."""
    place = (job, run["origin"], run["scheduled_at"])
    return attempts_by_run(evidence)[place][-1]


def change_marks(evidence, of, **changes):
    evidence.marks = [
        mark._replace(**changes) if mark.run == of["id"] else mark for mark in evidence.marks
    ]


def a_backfilled_run(evidence):
    return next(
        run
        for run in evidence.runs
        if run["trigger"] == "backfill" and run["attempt"] == 1 and run["status"] == "succeeded"
    )


def backfill_all_at_once(evidence):
    run = a_backfilled_run(evidence)
    mark = next(mark for mark in evidence.marks if mark.run == run["id"])._replace(run=0)
    evidence.marks += [
        mark._replace(scheduled_at=slot, uptime=at) for slot in "abc" for at in (1, 2)
    ]


def drop_a_dead_letter(evidence, success_at, has_event=False):
    """Also add a backfill that succeeded for the same slot, at the given time."""
    outside_flows = {job.name for job in evidence.jobs if not job.in_flow}
    failure = next(run for run in evidence.runs if run["dead"] and run["job"] in outside_flows)
    failure["dead"] = False
    success = {"id": 0, "origin": "backfill.0", "attempt": 1, "status": "succeeded"}
    evidence.runs.append(failure | success | {"finished_at": success_at})
    if has_event:
        evidence.dismissed.add(failure["id"])


def miscount_a_slot_range(evidence):
    first_of(evidence, "publish", "skipped")["count"] += 1


FORGERIES = [
    ("hang_outlasted_its_timeout", lambda e: e.hung_runs[0].update(status="running")),
    ("started_twice", lambda e: e.marks.extend(e.marks)),
    ("history_is_wrong", lambda e: a_success(e).update(exit_code=9)),
    ("history_is_wrong", lambda e: a_success(e).update(status="missed", started_at=None)),
    ("slot_not_accounted_once", lambda e: e.runs.remove(a_success(e))),
    ("slot_not_accounted_once", lambda e: e.runs.append(a_success(e))),
    ("retried_wrongly", lambda e: a_success(e).update(attempt=2)),
    ("retried_wrongly", lambda e: a_success(e).update(dead=True)),
    ("retried_wrongly", lambda e: drop_a_dead_letter(e, success_at=LONG_AGO)),
    ("alert_lost_or_false", lambda e: e.alerts.clear()),
    ("alert_lost_or_false", lambda e: e.alerts.append(Alert(a_success(e)["id"], 1))),
    ("forbidden_overlap", lambda e: run_side_by_side(e, [e.jobs[0].name] * 4)),
    ("pool_exceeded", lambda e: run_side_by_side(e, [job.name for job in e.jobs[:9]])),
    ("work_left_undone", lambda e: e.marks.clear()),
    ("left_unfinished", lambda e: a_success(e).update(status="running")),
    ("lost_without_cause", lambda e: a_success(e).update(status="lost", runner="unharmed")),
    ("database_damaged", lambda e: setattr(e, "integrity", "row 1 missing from index")),
    ("slot_not_passed_on_once", lambda e: e.runs.remove(first_of(e, "cleanup"))),
    ("slot_not_passed_on_once", lambda e: e.runs.append(first_of(e, "cleanup"))),
    ("slot_not_passed_on_once", lambda e: e.runs.append(first_of(e, "both", "skipped"))),
    ("slot_not_passed_on_once", miscount_a_slot_range),
    ("backfill_went_wrong", lambda e: e.backfills.pop()),
    ("backfill_went_wrong", lambda e: e.backfills[0].update(state="running")),
    ("backfill_went_wrong", lambda e: e.backfills[0].update(succeeded=9)),
    ("backfill_went_wrong", lambda e: e.runs.remove(a_backfilled_run(e))),
    ("backfill_went_wrong", lambda e: e.runs.append(a_backfilled_run(e))),
    ("backfill_went_wrong", lambda e: change_marks(e, a_backfilled_run(e), kind="end")),
    ("backfill_went_wrong", backfill_all_at_once),
    ("started_against_an_edge", lambda e: change_marks(e, first_of(e, "join"), uptime=0)),
    ("started_against_an_edge", lambda e: change_marks(e, first_of(e, "publish"), uptime=0)),
    (
        "started_against_an_edge",
        lambda e: change_marks(e, first_of(e, "cleanup"), scheduled_at=LONG_AGO),
    ),
    ("started_against_an_edge", lambda e: change_marks(e, first_of(e, "join"), job="rescue")),
    (
        "started_against_an_edge",
        lambda e: beside(e, first_of(e, "join"), "right").update(status="failed"),
    ),
    ("skipped_though_edges_were_met", lambda e: first_of(e, "join").update(BY_AN_EDGE)),
    ("given_wrong_values", lambda e: change_marks(e, first_of(e, "join"), given={})),
    ("given_wrong_values", lambda e: change_marks(e, first_of(e, "inner"), given={"LAST": "0"})),
    ("nested_flow_is_wrong", lambda e: first_of(e, "nest").update(status="failed")),
    ("nested_flow_is_wrong", lambda e: e.runs.append(first_of(e, "inner") | {"attempt": 2})),
    ("capacity_exceeded", lambda e: run_side_by_side(e, users_of(e, "single")[:2])),
    ("capacity_exceeded", lambda e: run_side_by_side(e, users_of(e, "double")[:3])),
    ("quota_exceeded", lambda e: run_side_by_side(e, users_of(e, "batch")[:3])),
]


@pytest.mark.slow
@pytest.mark.parametrize("broken_guard", [sabotage.unique_key, sabotage.journal])
def test_a_broken_guard_is_caught(cronwise, broken_guard):
    outcome = run_chaos(cronwise, seed=1, count=0, sabotage=broken_guard)
    assert "started_twice" in findings(outcome.evidence)
