from itertools import pairwise, takewhile

from hypothesis import given
from hypothesis import strategies as st

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.policy.catch_up import decide
from cronwise.core.schedule.cron.matching import CronWalls
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.schedule.dst import WallSchedule
from cronwise.core.schedule.timetable import Every, Timetable
from cronwise.core.time.durations import DAY, MINUTE
from support.rig import instant

START = instant("2027-01-04T00:00:00Z")

schedules = st.one_of(
    st.builds(Every, st.integers(20_000, 400_000), st.integers(0, 10**6)),
    st.sampled_from(["* * * * *", "0,1,7 * * * *"]).map(
        lambda text: WallSchedule(CronWalls(parse_cron(text)), "UTC")
    ),
)
timetables = st.builds(
    Timetable,
    schedules,
    start=st.sampled_from([0, START + 10 * MINUTE]),
    until=st.sampled_from([START + 50 * MINUTE, START + DAY]),
    jitter=st.sampled_from([0, 5000, 10 * MINUTE]),
    seed=st.integers(0, 2**32 - 1),
)
specs = st.builds(
    JobSpec,
    catch_up=st.sampled_from(["skip", "latest", "all"]),
    catch_up_limit=st.integers(1, 5),
    catch_up_window=st.sampled_from([None, 0, 3 * MINUTE]),
)


def due_one_by_one(timetable, cursor, now):
    return list(takewhile(lambda slot: timetable.due(slot) <= now, timetable.slots_after(cursor)))


@given(timetables, specs, st.lists(st.integers(-5 * MINUTE, 20 * MINUTE), max_size=10))
def test_every_due_slot_is_accounted_for_once_however_the_clock_moves(timetable, spec, steps):
    cursor = now = START
    for step in steps:
        now += step
        due = due_one_by_one(timetable, cursor, now)
        on_time = [slot for slot in due[-1:] if now - timetable.due(slot) <= MINUTE]
        late = due[: len(due) - len(on_time)]
        caught_up = {
            "skip": [],
            "latest": [] if on_time else late[-1:],
            "all": late[-spec.catch_up_limit :],
        }[spec.catch_up]
        if spec.catch_up_window is not None:
            caught_up = [at for at in caught_up if now - timetable.due(at) <= spec.catch_up_window]
        missed = [slot for slot in late if slot not in caught_up]

        decision = decide(timetable, spec, cursor, now, MINUTE)
        expected = [(at, "catch_up") for at in caught_up] + [(at, "schedule") for at in on_time]
        assert decision.to_run == expected
        assert decision.missed == ((missed[0], missed[-1], len(missed)) if missed else None)
        assert decision.cursor == (due[-1] if due else cursor)
        cursor = decision.cursor


@given(timetables)
def test_jitter_stays_in_bounds_and_keeps_order(timetable):
    slots = due_one_by_one(timetable, START, START + 40 * MINUTE)
    for slot, following in pairwise(slots):
        assert slot <= timetable.due(slot) <= min(slot + timetable.jitter, following - 1)


def test_jitter_is_spread_over_its_whole_range():
    timetable = Timetable(Every(DAY, 0), jitter=10_000, seed=1)
    seconds = [(timetable.due(day * DAY) - day * DAY) // 1000 for day in range(1000)]
    assert all(60 < seconds.count(second) < 140 for second in range(10))


def test_a_year_of_missed_seconds_is_counted_without_visiting_them(monkeypatch):
    visits = []
    after = WallSchedule.after
    monkeypatch.setattr(WallSchedule, "after", lambda *args: visits.append(1) or after(*args))
    timetable = Timetable(WallSchedule(CronWalls(parse_cron("* * * * * * *")), "Europe/Berlin"))

    decision = decide(timetable, JobSpec(), START, START + 365 * DAY, MINUTE)

    assert decision.missed.slots == 365 * 86_400 - 1
    assert len(visits) < 20
