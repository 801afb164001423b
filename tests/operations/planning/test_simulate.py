import tempfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cronwise.core.time.durations import HOUR, MINUTE
from cronwise.operations.jobs.lifecycle import pause_jobs
from cronwise.operations.planning.flow_simulation import simulate_jobs
from cronwise.operations.planning.simulation import simulate
from support.rig import Rig

pytestmark = pytest.mark.own_rig

jobs = st.fixed_dictionaries(
    {
        "cron": st.sampled_from(["30 2 * * *", "0 */3 * * *", "15,45 1-3 * * *"]),
        "catch_up": st.sampled_from(["skip", "latest", "all"]),
        "catch_up_limit": st.just(2),
    },
    optional={
        "jitter": st.just("20m"),
        "catch_up_window": st.just("4h"),
        "catch_up_hours": st.just("9-17"),
    },
)
lengths = st.integers(1, 24).map(lambda count: count * 30 * MINUTE + 10_000)


@settings(max_examples=30)
@given(jobs, st.lists(st.tuples(lengths, lengths), max_size=3), st.sampled_from([0, 5 * HOUR]))
def test_it_agrees_with_the_real_scheduler(options, ups_and_downs, paused_for):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Rig(folder, start="2027-03-27T12:00:01Z")) as rig,  # The clocks change that night.
    ):
        rig.add("job", tz="Europe/Berlin", **options)
        if paused_for:
            pause_jobs(rig.space, ["job"], paused_for)
        job, start, downs = rig.space.job("job"), rig.now, []
        for up, down in ups_and_downs:
            rig.live(f"{up}ms")
            downs.append((rig.now + 1, rig.now + down))
            rig.now += down
        rig.live("20h")
        rig.live(f"{(10 * HOUR - rig.now) % (24 * HOUR)}ms")  # Into the catch-up hours.

        forecasts = simulate(job, start, rig.now, downs, rig.config.grace)
        foreseen = [
            (slot, one.status.replace("would_run", "succeeded"), one.trigger, one.starts_at)
            for each in forecasts
            for one in each.one_by_one()
            for slot in job.timetable().newest(one.slots.slots, start, one.slots.last)
        ]
        assert foreseen == [
            (slot, run.status, run.trigger, run.started_at)
            for run in rig.runs("job")
            for slot in job.timetable().newest(run.slots, start, run.last_slot)
        ]


@settings(max_examples=15)
@given(
    jobs,
    st.lists(st.tuples(lengths, lengths), max_size=2),
    st.sampled_from([None, "root", "step", "inner"]),
)
def test_it_agrees_with_the_real_scheduler_on_which_steps_run(options, ups_and_downs, paused):
    with tempfile.TemporaryDirectory() as folder, closing(Rig(folder)) as rig:
        rig.now += 1000
        rig.add("root", **options)
        rig.add("other", cron="30 2 * * *", catch_up="all")
        rig.add("step", after="root")
        rig.add("alarm", after="step:failure")
        rig.add("tidy", after="step:always")
        rig.add("join", after=["step", "other"])
        rig.add("inner", manual=True)
        rig.add("inner-step", after="inner")
        rig.add("outer", after="root", flow="inner")
        if paused:
            pause_jobs(rig.space, [paused], 5 * HOUR)
        start, downs = rig.now, []
        ends = start + sum(map(sum, ups_and_downs)) + 20 * HOUR
        ends += (10 * HOUR - ends) % (24 * HOUR)  # Into the catch-up hours.
        at = start
        for up, down in ups_and_downs:
            downs.append((at + up + 1, at := at + up + down))
        everything = rig.space.store.jobs.all(ended_too=False)
        forecasts, problems = simulate_jobs(rig.space, everything, start, ends, downs)

        for up, down in ups_and_downs:
            rig.live(f"{up}ms")
            rig.now += down
        rig.live(f"{ends - rig.now}ms")
        assert not problems
        assert {
            (one.job.name, one.slots.first, one.starts_at)
            for each in forecasts
            for one in each.one_by_one()
            if one.starts_at
        } == {
            (run.job, run.slot, run.started_at)
            for job in everything
            for run in rig.runs(job.name)
            if run.started_at
        }


def test_the_steps_of_a_flow_that_runs_every_second_are_counted(tmp_path):
    with closing(Rig(tmp_path)) as rig:
        rig.add("root", every="1s")
        rig.add("step", after="root")
        year = 365 * 24 * HOUR
        [found], _ = simulate_jobs(rig.space, [rig.space.job("step")], rig.now, rig.now + year, [])
        assert (found.status, found.slots.slots) == ("would_run", year // 1000)


def test_a_weekend_away(cronwise):
    cronwise("add", "backup", "--cron", "0 2 * * *", "true")
    cronwise("add", "probe", "--every", "1s", "--catch-up", "skip", "true")
    cronwise("add", "upload", "--after", "backup", "true")
    away = ("--from", "2099-01-02", "--down", "2099-01-02 18:00..2099-01-05 08:00")
    before = cronwise.sql("SELECT * FROM jobs")
    rows = cronwise.json("simulate", "backup", *away, "--to", "tue 12:00")
    assert [(row["status"], row["scheduled_at"][8:10], row["count"]) for row in rows] == [
        ("would_run", "02", 1),
        ("missed", "03", 2),
        ("would_run", "05", 1),
        ("would_run", "06", 1),
    ]
    assert rows[2]["started_at"] == "2099-01-05T08:00:00Z"
    steps = cronwise.json("simulate", "upload", *away, "--to", "tue 12:00")
    assert [row["status"] for row in steps] == ["would_run", "skipped", "would_run", "would_run"]
    assert [row["started_at"] for row in steps] == [row["started_at"] for row in rows]
    assert steps[1].keys() == rows[1].keys() and "backup" in steps[1]["reason"]
    by_name = ("--from", "2099-01-02", "--down", "fri 18:00..mon 08:00", "--to", "tue 12:00")
    assert cronwise.json("simulate", "backup", *by_name) == rows
    assert "2 caught up" in cronwise("simulate", *away, "--to", "2199-01-01").stdout
    assert "before" in cronwise("simulate", *away, "--to", "2098-01-01", status=2).stderr
    assert cronwise.sql("SELECT * FROM jobs") == before
