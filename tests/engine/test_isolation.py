"""Jobs that hang, or are very many, leave workers and checks for the others."""

from collections import Counter

import pytest

from cronwise.core.time.instants import format_instant
from cronwise.operations.jobs.lifecycle import cancel_jobs
from cronwise.operations.planning.limits import set_resource
from cronwise.operations.runs.backfills import BackfillRequest, start_backfill
from cronwise.operations.runs.manual_runs import request_run
from support.flows import database_steps, running, started, why


def checks(rig):
    return Counter(order.env["CRONWISE_JOB"] for order in rig.tasks)


@pytest.mark.parametrize("hung", [2, 5])
def test_jobs_whose_runs_pile_up_leave_a_quarter_of_the_pool(rig, hung):
    for number in range(hung):
        rig.add(f"hung-{number}", every="1m", overlap="allow")
    rig.live("20m", finishing=False)
    assert len(rig.running) == 12
    for number in range(4):
        rig.add(f"other-{number}", manual=True, overlap="allow")
        request_run(rig.space, f"other-{number}")
    rig.step()
    assert len(rig.running) == 16 and running(rig)[-4:] == [f"other-{n}" for n in range(4)]


def test_a_run_that_was_kept_from_the_reserve_starts_once_more_is_free(rig):
    rig.add("busy", every="1m", overlap="allow", max_running=11)
    rig.live("11m", finishing=False)
    rig.add("job", manual=True, overlap="allow")
    first, second = (request_run(rig.space, "job").id for _ in range(2))
    rig.step()
    assert first in rig.running and second not in rig.running
    rig.show_a_daemon()
    assert "kept for jobs that have nothing running" in why(rig, "job")[0]
    rig.end(min(rig.running))
    rig.step()
    assert second in rig.running
    (start,) = [e for e in rig.events() if (e.run_id, e.kind) == (second, "run.started")]
    assert start.detail["waited_for"] == "reserve"


def test_an_explicit_limit_may_take_the_whole_pool(rig):
    rig.add("job", every="1m", overlap="allow", max_running=16)
    rig.live("20m", finishing=False)
    assert len(rig.running) == 16


def test_a_backfill_may_take_the_whole_pool(rig):
    rig.add("job", cron="0 0 * * *")
    start_backfill(rig.space, "job", BackfillRequest(rig.now - 10**10, rig.now, parallel=16))
    rig.step()
    assert len(rig.running) == 16


def test_hung_checks_of_one_job_leave_checks_for_the_others_and_end_with_their_runs(rig):
    rig.add("hung", cron="0 0 * * *", when="sleep inf")
    start_backfill(rig.space, "hung", BackfillRequest(rig.now - 10**10, rig.now, parallel=40))
    rig.step()
    assert checks(rig) == {"hung": 16}
    assert rig.scheduler.next_due > rig.now + 60_000  # The other 24 are not polled for.
    rig.add("other", manual=True, when="true")
    request_run(rig.space, "other")
    rig.step()
    assert checks(rig) == {"hung": 16, "other": 1}
    tried = {order.env["CRONWISE_RUN_ID"] for order in rig.end_tasks(exit_code=1)}
    assert checks(rig) == {"hung": 16}
    assert tried.isdisjoint(order.env["CRONWISE_RUN_ID"] for order in rig.tasks)
    cancel_jobs(rig.space, ["hung"], kill=False)
    rig.step()
    assert rig.told_to_stop(tasks=True) == sorted(order.run for order in rig.tasks)


def with_a_resource_each(rig, count, **options):
    options |= {"cron": "0 * * * *"}
    rig.apply({f"job-{n:04}": {"resource": [f"own-{count - n}"], **options} for n in range(count)})


@pytest.mark.sqlite_only
def test_a_start_costs_the_same_however_many_lanes_wait(rig):
    def steps_for_each(count):
        with_a_resource_each(rig, count)
        return database_steps(rig, lambda: rig.live("1h")) / count

    assert steps_for_each(60) * 1.5 > steps_for_each(600)


def test_among_many_lanes_priority_and_groups_still_decide(rig):
    rig.configure(workers=2)
    set_resource(rig.space, "db", {"capacity": 1})
    rig.add("holder", manual=True, resource="db")
    request_run(rig.space, "holder")
    blocked = {"cron": "0 * * * *", "priority": "critical"}
    jobs = {f"blocked-{n}": blocked | {"resource": ["db", f"own-{n}"]} for n in range(80)}
    jobs |= {f"low-{n}": {"cron": "0 * * * *", "priority": "low"} for n in range(3)}
    jobs["high"] = {"cron": "0 * * * *", "priority": "high", "resource": ["zone"]}
    jobs["theirs"] = {"cron": "0 * * * *", "priority": "low", "resource": ["x"], "group": "other"}
    rig.apply(jobs)
    rig.live("1h", finishing=False)
    rig.finish("theirs")
    rig.finish("high")
    assert started(rig) == ["holder", "theirs", "high", "low-0"]


def test_a_job_that_falls_due_during_a_burst_is_admitted_before_the_burst_is_through(rig):
    rig.configure(workers=1)
    for number in range(450):
        rig.add(f"burst-{number}", at=format_instant(rig.now + 1000))
    rig.add("tick", at=format_instant(rig.now + 2000))
    rig.now += 1000
    rig.scheduler.step(None)
    rig.now += 1000
    rig.scheduler.step(None)
    assert rig.runs("tick") and not rig.runs("burst-449")
    rig.step()
    assert all(len(rig.runs(f"burst-{number}")) == 1 for number in range(450))
