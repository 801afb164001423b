"""Resources, rates, groups and caps."""

from collections import Counter

import pytest

from cronwise.operations.planning.limits import set_group, set_resource
from cronwise.operations.runs.manual_runs import request_run
from support.flows import running, started, statuses, why


@pytest.fixture(autouse=True)
def why_believes_in_the_rig_s_daemon(rig):
    rig.show_a_daemon()


def due(rig, names, delay="1s", **options):
    for name in names:
        rig.add(name, **{"in": delay}, **options)
    rig.live(delay, finishing=False)


def numbered(prefix, count):
    return [f"{prefix}-{number}" for number in range(count)]


def finish_oldest(rig):
    rig.end(next(iter(rig.running)))
    rig.step()


def test_capacity_holds_through_a_restart_and_blocks_no_unrelated_work(rig):
    set_resource(rig.space, "db", {"capacity": 2})
    due(rig, numbered("db", 3), resource="db", priority="critical")
    rig.restart()
    due(rig, ["plain"], priority="lowest")
    due(rig, ["other"], resource="disk")
    assert running(rig) == ["db-0", "db-1", "other", "plain"]
    assert "resource db, held by run 1 of db-0 and run 2 of db-1" in why(rig, "db-2")[0]
    rig.finish("db-0")
    assert "Waited 2s for the resource db" in why(rig, "db-2")[0]


@pytest.mark.parametrize("group", ["default", "apart"])
def test_one_that_needs_two_is_not_starved_and_holds_none_meanwhile(rig, group):
    due(rig, ["left"], resource="left")
    due(rig, ["right"], resource="right")
    due(rig, ["both"], resource="left,right", group=group)
    due(rig, numbered("left", 5), resource="left")
    due(rig, numbered("right", 5), resource="right")
    rig.finish("left")
    assert running(rig) == ["right"]
    assert "set aside for run 3 of both" in why(rig, "left-0")[0]
    rig.finish("right")
    assert running(rig) == ["both"]


def test_a_wait_does_not_spread_from_one_resource_to_the_next(rig):
    due(rig, ["holder"], resource="a")
    due(rig, ["first"], resource="a,b")
    due(rig, ["second"], resource="b,c")
    due(rig, ["third"], resource="c")
    assert running(rig) == ["holder", "third"]


def test_a_rate_is_a_bucket_that_a_restart_does_not_refill(rig):
    set_resource(rig.space, "api", {"capacity": 100, "rate": "3/m"})
    due(rig, numbered("call", 6), resource="api")
    rig.restart()
    rig.live("1s")
    assert "rate of api, 3/m: the next start is at 00:00:21" in why(rig, "call-3")[0]
    rig.live("5m")
    times = [rig.runs(job)[0].started_at for job in numbered("call", 6)]
    assert [(each - times[0]) / 1000 for each in times] == [0, 0, 0, 20, 40, 60]


def test_a_rate_recovers_from_a_wrong_year(rig):
    set_resource(rig.space, "api", {"rate": "1/m"})
    rig.add("call", every="1h", resource="api")
    for time in ("2098-01-01T00:00:00Z", "2027-01-04T00:30:00Z"):
        rig.jump(time)
        rig.finish_everything()
    rig.live("1h")
    assert rig.started[-1] == ("call", "2027-01-04T01:00:00Z")


def test_a_quota_leaves_the_other_workers_to_others(rig):
    set_group(rig.space, "batch", {"workers": 2})
    due(rig, numbered("batch", 3), group="batch")
    due(rig, ["other"])
    assert running(rig) == ["batch-0", "batch-1", "other"]
    story, causes = why(rig, "batch-2")
    assert "group batch is at its quota of 2 workers" in story and "quota" in causes
    set_group(rig.space, "batch", {"workers": "none"})
    rig.step()
    assert len(rig.running) == 4


@pytest.mark.parametrize("workers", [1, 2, 8])
@pytest.mark.parametrize("shared", [{}, {"resource": "db"}])
def test_a_thousand_queued_runs_delay_another_group_by_one_run(rig, workers, shared):
    rig.configure(workers=workers)
    set_group(rig.space, "flood", {"weight": 10})
    rig.apply(
        dict.fromkeys(
            numbered("flood", 1000), {"in": "1s", "group": "flood", "priority": "high"} | shared
        )
    )
    rig.live("1s", finishing=False)
    for name in numbered("other", 3):
        due(rig, [name], priority="lowest", **shared)
        finish_oldest(rig)
        assert name in running(rig)
        rig.finish(name)


@pytest.mark.parametrize("workers", [1, 2, 4])
def test_busy_groups_start_runs_by_weight(rig, workers):
    rig.configure(workers=workers)
    set_group(rig.space, "heavy", {"weight": 3})
    for group in ("light", "heavy"):
        rig.apply({name: {"in": "1s", "group": group} for name in numbered(group, 70)})
    rig.live("1s", finishing=False)
    while len(rig.started) < 80:
        finish_oldest(rig)
    assert abs(Counter(job[:5] for job in started(rig))["heavy"] - 60) <= 2


def test_long_runs_do_not_take_over_the_pool(rig):
    rig.configure(workers=4)
    for group in ("long", "short"):
        rig.apply({name: {"in": "1s", "group": group} for name in numbered(group, 20)})
    rig.live("1s", finishing=False)
    for _ in range(10):
        rig.finish(running(rig)[-1])
        assert [job[0] for job in running(rig)] == list("llss")


def test_starts_can_be_capped(rig):
    rig.configure(max_starts_per_second=2)
    due(rig, numbered("job", 4))
    assert "max_starts_per_second" in why(rig, "job-3")[0]
    rig.live("5s")
    times = [rig.runs(job)[0].started_at for job in numbered("job", 4)]
    assert [each - times[0] for each in times] == [0, 500, 1000, 1500]


def test_a_full_queue_turns_runs_away_on_record(rig):
    rig.configure(workers=2, max_queue_length=3)
    due(rig, numbered("job", 7))
    firsts = [statuses(rig, job)[0] for job in numbered("job", 7)]
    assert firsts == ["running"] * 2 + ["queued"] * 3 + ["skipped"] * 2
    assert "queue_full" in why(rig, "job-6")[1]


def test_a_step_back_of_the_clock_does_not_empty_a_bucket(rig):
    rig.configure(max_starts_per_second=10)
    rig.add("job", manual=True)
    for step in ("0s", "-1h"):
        rig.jump(step)
        request_run(rig.space, "job")
        rig.finish_everything()
    assert statuses(rig, "job") == ["succeeded"] * 2
