"""One clean poweroff, with jobs running under a user's service and under the system's."""

import pytest

from system.steps import (
    IN_FOUR_HOURS,
    add,
    ended_run,
    output,
    runs,
    start,
    tidy,
    wait_until_started,
    why,
)


@pytest.fixture(scope="module")
def next_morning(guest, ann):
    add(ann, "at-boot", "--cron @reboot", "touch at-boot.started")
    add(ann, "nightly", IN_FOUR_HOURS, "true")
    start(ann, "tidy", tidy(0))
    ann.write("unfinished.sh", f"#!/bin/sh\n{tidy(3)}\n")
    ann("chmod +x unfinished.sh")
    start(ann, "unfinished", "./unfinished.sh")  # The shell that starts it must not hide its code.
    start(ann, "plain", "touch plain.started; exec sleep infinity")
    guest.root("cd; cronwise service install --system")
    start(guest.root, "roots", tidy(3))
    wait_until_started(guest.root, "roots")
    wait_until_started(ann, "tidy", "unfinished", "plain")
    guest.power_off()

    guest.boot(hours_later=8)
    wait_until_started(guest.root, "/home/ann/at-boot")  # Before anyone has logged in.
    return guest.log_in("ann")


@pytest.mark.parametrize(
    ("name", "status", "exit_code"), [("tidy", "succeeded", 0), ("unfinished", "failed", 3)]
)
def test_a_job_gets_term_and_time_to_clean_up(next_morning, name, status, exit_code):
    run = ended_run(next_morning, name)
    assert (run["status"], run["exit_code"], run["cause"]) == (status, exit_code, "shutdown")
    # The shell says "Terminated" first if systemd's TERM also reaches its child.
    assert output(next_morning, name).endswith("cleaned up")


def test_a_job_that_does_not_catch_term_is_recorded_with_that_signal(next_morning):
    run = ended_run(next_morning, "plain")
    assert (run["status"], run["signal"], run["cause"]) == ("failed", 15, "shutdown")


def test_a_job_of_the_system_service_gets_the_same(guest, next_morning):
    run = ended_run(guest.root, "roots")
    assert (run["exit_code"], run["cause"]) == (3, "shutdown")
    assert output(guest.root, "roots").endswith("cleaned up")


def test_the_system_service_starts_at_boot(guest, next_morning):
    assert guest.root.json("cronwise service status --system")["state"] == "active"


def test_why_says_that_the_machine_was_shutting_down(next_morning):
    assert "the machine was shutting down" in why(next_morning, "unfinished").lower()


def test_why_says_that_the_machine_was_off_when_a_slot_was_due(next_morning):
    assert ended_run(next_morning, "nightly")["trigger"] == "catch_up"
    assert "the machine was off" in why(next_morning, "nightly").lower()


def test_a_reboot_job_runs_once_a_boot_and_not_when_the_service_restarts(next_morning):
    next_morning("systemctl --user restart cronwise")
    start(next_morning, "later", "true")
    ended_run(next_morning, "later")
    assert [run["status"] for run in runs(next_morning, "at-boot")] == ["succeeded"]
