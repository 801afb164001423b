"""A user's manager ends with their last session, unless they linger."""

import pytest

from system.steps import ended_run, findings, output, start, tidy, wait_until_started, why


def log_out_for_good(guest, login):
    uid = login("id -u")
    login.log_out()
    state = f"systemctl show user@{uid} --property ActiveState --value"
    guest.root.wait_until(f"{state} | grep -x inactive")


@pytest.fixture(scope="module")
def logged_in_again(guest):
    ann = guest.log_in("ann")
    ann("cronwise service install")
    start(ann, "unfinished", tidy(3))
    wait_until_started(ann, "unfinished")
    log_out_for_good(guest, ann)
    ann = guest.log_in("ann")
    yield ann
    ann("cronwise service uninstall")


def test_a_logout_gives_a_job_term_and_time_to_clean_up(logged_in_again):
    run = ended_run(logged_in_again, "unfinished")
    assert (run["status"], run["exit_code"], run["cause"]) == ("failed", 3, "logout")
    assert output(logged_in_again, "unfinished").endswith("cleaned up")
    assert "logged out" in why(logged_in_again, "unfinished")


def test_the_service_starts_again_at_login(logged_in_again):
    start(logged_in_again, "probe", "true")
    assert ended_run(logged_in_again, "probe")["status"] == "succeeded"


def test_doctors_advice_on_lingering_works_where_there_is_no_polkit(logged_in_again):
    [finding] = findings(logged_in_again, "lingering")
    assert finding["status"] == "problem"
    try:
        logged_in_again(finding["mend"].split("`")[1])
        assert [each["status"] for each in findings(logged_in_again, "lingering")] == ["ok"]
    finally:
        logged_in_again("sudo loginctl disable-linger ann")
