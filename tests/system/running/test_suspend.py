import pytest

from system.steps import (
    HELD,
    IN_FOUR_HOURS,
    add,
    daemon_pid,
    ended_run,
    let_finish,
    runs,
    start,
    wait_until_started,
    why,
)


@pytest.fixture(scope="module", autouse=True)
def night_asleep(guest, ann):
    """Returns the pid that the daemon had before."""
    add(ann, "backup", IN_FOUR_HOURS, "true")
    add(ann, "greeting", f"{IN_FOUR_HOURS} --catch-up skip", "true")
    start(ann, "long", HELD, "--timeout 1h")
    wait_until_started(ann, "long")
    before = daemon_pid(ann)
    guest.suspend()
    guest.wake(hours_later=9)
    ended_run(ann, "backup")
    return before


def test_a_slot_that_passed_during_sleep_is_caught_up_once(ann):
    [run] = runs(ann, "backup")
    assert (run["status"], run["trigger"]) == ("succeeded", "catch_up")
    assert "The machine was asleep" in why(ann, "backup")


def test_a_slot_that_must_not_be_caught_up_is_recorded_as_missed(ann):
    assert [run["status"] for run in runs(ann, "greeting")] == ["missed"]
    assert "asleep" in ann.json("cronwise why greeting")["causes"]


def test_sleep_does_not_count_towards_a_timeout_or_a_duration(ann):
    run = let_finish(ann, "long")
    assert run["exit_code"] == 7
    assert run["duration"] < 3600


def test_sleep_does_not_trip_the_watchdog(ann, night_asleep):
    assert daemon_pid(ann) == night_asleep
