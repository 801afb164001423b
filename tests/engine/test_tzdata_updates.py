"""The zone `Test/Town` is a real file in a real TZPATH folder, and each test replaces it."""

import zoneinfo
from importlib.resources import files

import pytest

from cronwise.core.time.zones import forget_zone_rules
from cronwise.host.zone_database import ZoneWatch
from support.waiting import wait_for

ZONE = "Test/Town"


def install(folder, hours_east):
    rules = files("tzdata").joinpath(f"zoneinfo/Etc/GMT{-hours_east:+d}").read_bytes()
    (folder / ZONE).parent.mkdir(parents=True, exist_ok=True)
    (folder / ZONE).write_bytes(rules)


@pytest.fixture
def update(tmp_path, rig):
    def update(hours_east):
        install(tmp_path / "zones", hours_east)
        rig.scheduler.zone_repair.start(watch.check())

    watch = ZoneWatch(interval=0)
    zoneinfo.reset_tzpath([tmp_path / "zones"])
    update(1)
    rig.step()
    yield update
    zoneinfo.reset_tzpath()
    forget_zone_rules()


def starts(rig):
    return [slot[8:16] for _, slot in rig.started]


@pytest.mark.parametrize(("hours_east", "time"), [(2, "07:00"), (0, "09:00")])
def test_the_next_run_is_on_time_under_the_new_rules(rig, update, hours_east, time):
    for number in range(30):
        rig.add(f"job-{number}", cron="0 9 * * *", tz=ZONE, catch_up="skip")
    rig.live("1h")
    update(hours_east)
    rig.live("12h")
    assert starts(rig) == [f"04T{time}"] * 30


@pytest.mark.parametrize(("hours_east", "time"), [(2, "07:00"), (0, "09:00")])
@pytest.mark.parametrize("installed_after", ["8h30m", "20h"])
def test_a_slot_that_has_run_is_not_repeated(rig, update, hours_east, time, installed_after):
    rig.add("job", cron="0 9 * * *", tz=ZONE, catch_up="all")
    rig.live(installed_after)
    update(hours_east)
    rig.live("26h")
    assert starts(rig) == ["04T08:00", f"05T{time}"]


def test_nor_is_it_repeated_by_a_job_that_is_due_before_the_repair_reaches_it(rig, update):
    rig.apply({f"idle-{number}": {"manual": True} for number in range(60)})
    rig.add("job", cron="0 9 * * *", tz=ZONE, catch_up="all")
    rig.live("9h")
    rig.jump("25h")
    rig.restart()
    update(0)
    rig.live("1h")
    assert starts(rig) == ["04T08:00", "05T09:00"]


def test_a_slot_that_the_update_moves_into_the_past_is_caught_up(rig, update):
    rig.add("job", cron="0 9 * * *", tz=ZONE, catch_up="latest")
    rig.live("7h30m")
    update(2)
    rig.live("2h")
    assert starts(rig) == ["04T07:00"]


def test_a_skipped_day_follows_the_new_rules(rig, update):
    rig.add("job", cron="30 0 * * *", tz=ZONE, skip=["2027-01-05"])
    update(2)
    rig.live("2d")
    assert starts(rig) == ["05T22:30"]


@pytest.mark.sqlite_only
def test_nothing_is_written_while_the_rules_are_the_same(rig, update):
    rig.add("job", cron="0 9 * * *", tz=ZONE)
    rig.step()
    before = rig.daemon_space.store.stamp
    rig.scheduler.zone_repair.start(ZoneWatch(interval=0).check())
    rig.step()
    assert rig.daemon_space.store.stamp == before


def test_a_daemon_that_starts_after_the_update_notices_it(cronwise, tmp_path):
    install(tmp_path / "zones", 1)
    cronwise.env["PYTHONTZPATH"] = str(tmp_path / "zones")
    job = cronwise.json("add", "job", "--cron", "0 9 29 2 *", "--tz", ZONE, "true")
    assert job["next_run_at"].endswith("T08:00:00Z")
    install(tmp_path / "zones", 3)
    cronwise.daemon()
    wait_for(lambda: cronwise.json("show", "job")["next_run_at"].endswith("T06:00:00Z"))
