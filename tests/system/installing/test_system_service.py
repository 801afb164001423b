"""`service install --system`, as an administrator uses it through sudo."""

import pytest

from system.steps import HELD, ended_run, is_alive, output, start, wait_until_started


@pytest.fixture(scope="module")
def admin(guest):
    """Its `cronwise` is `sudo cronwise`, and its jobs run in a folder that all accounts can use."""
    admin = guest.log_in("dee")
    admin('cronwise() { sudo cronwise "$@"; }; cd /var/tmp')
    admin("cronwise service install --system")
    yield admin
    admin("cronwise service uninstall --system")


def test_status_and_doctor_understand_it(admin):
    service = admin.json("cronwise service status --system")
    assert (service["state"], service["enabled"]) == ("active", True)
    assert admin.json("cronwise status")["daemon"]["pid"] == service["pid"]
    assert admin("systemctl show cronwise --property MainPID --value") == str(service["pid"])
    found = {each["check"]: each["status"] for each in admin.json("cronwise doctor")}
    assert found["service"] == "ok" and "lingering" not in found


def test_a_job_runs_as_the_account_that_it_names_and_within_its_limits(admin):
    memory = "cat /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/memory.max"
    start(admin, "bobs", f"id -un; nice; {memory}", "--user bob --nice 5 --memory 64MiB")
    assert ended_run(admin, "bobs")["status"] == "succeeded"
    assert output(admin, "bobs").split() == ["bob", "5", str(64 * 1024 * 1024)]


def test_it_runs_the_lines_of_etc_crontab(admin):
    admin("echo '* * * * * bob id -un >>/var/tmp/from-crontab' | sudo tee -a /etc/crontab")
    admin("cronwise import /etc/crontab")
    assert admin.wait_until("head -n 1 from-crontab | grep .") == "bob"


def test_a_restart_spares_a_running_job(admin):
    start(admin, "held", HELD)
    wait_until_started(admin, "held")
    admin("sudo systemctl restart cronwise; touch held.go")
    assert ended_run(admin, "held")["exit_code"] == 7


def test_uninstall_stops_the_daemon_and_removes_the_unit_and_the_links(admin):
    pid = admin("systemctl show cronwise --property MainPID --value")
    admin("man -w cronwise")
    admin("cronwise service uninstall --system")
    try:
        assert not is_alive(admin, pid)
        assert admin("find /etc/systemd /etc/fish /usr/local/share -name '*cronwise*'") == ""
        assert admin.run("cronwise service status --system").status == 3
    finally:
        admin("cronwise service install --system")
