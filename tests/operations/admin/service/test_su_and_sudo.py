"""Reaching a user's manager from a shell that is not a login, and the system service."""

import pytest

from support import systemd

pytestmark = pytest.mark.usefixtures("machine", "manager")

SYSTEM_UNIT = "/etc/systemd/system/cronwise.service"


@pytest.fixture
def sudo(cronwise, machine):
    machine.become("root")
    cronwise.env["SUDO_UID"] = "1000"


def service_findings(cronwise):
    found = cronwise.json("doctor", status=None)
    return [each for each in found if each["check"] in ("service", "lingering")]


@pytest.mark.parametrize(
    "inherited",
    [
        {},
        {"XDG_RUNTIME_DIR": "/run/user/0", "DBUS_SESSION_BUS_ADDRESS": "unix:path=/run/user/0/bus"},
    ],
)
def test_the_manager_is_found_without_being_told(cronwise, machine, manager, inherited):
    machine.create("/run/user/1000/systemd")
    cronwise("service", "install", env=inherited)
    assert manager.address() == ["/run/user/1000"]


def test_a_login_keeps_its_own_runtime_folder(cronwise, machine, manager):
    machine.create("/run/elsewhere/systemd")
    login = {"XDG_RUNTIME_DIR": "/run/elsewhere", "DBUS_SESSION_BUS_ADDRESS": "unix:path=/run/bus"}
    cronwise("service", "install", env=login)
    assert manager.address() == list(login.values())


def test_install_fails_if_the_account_has_no_manager(cronwise, manager, unit):
    manager.vanish()
    manager.linger("no")
    done = cronwise("service", "install", status=1)
    assert "`sudo loginctl enable-linger ann`" in done.stderr and not unit.exists()


def test_install_waits_for_a_manager_that_is_starting(cronwise, manager):
    manager.start_once_asked_about_lingering()
    assert cronwise.json("service", "install")["state"] == "active"


def test_a_manager_that_runs_but_does_not_answer_is_a_failure(cronwise, machine, manager, unit):
    machine.create("/run/user/1000/systemd")
    cronwise("service", "install")
    manager.vanish()
    assert cronwise("service", "uninstall", status=1).stdout == "" and unit.exists()
    assert [each["status"] for each in service_findings(cronwise)] == ["problem"]


def test_without_a_running_manager_there_is_nothing_to_stop(cronwise, manager, unit):
    cronwise("service", "install")
    manager.vanish()
    (finding,) = service_findings(cronwise)
    assert finding["status"] == "problem" and "systemctl start user@" in finding["mend"]
    cronwise("service", "uninstall")
    assert not unit.exists()


@pytest.mark.parametrize("is_logged_in_elsewhere", [False, True])
def test_plain_sudo_asks_whose_jobs_are_meant(
    cronwise, sudo, manager, unit, is_logged_in_elsewhere
):
    manager.linger("no")
    if not is_logged_in_elsewhere:
        manager.vanish()
    done = cronwise("service", "install", status=2)
    assert "--system" in done.stderr and "without sudo" in done.stderr
    assert not unit.exists() and manager.calls() == []
    for view, status in (("status", 3), ("doctor", 1)):
        shown = " ".join(cronwise(view, status=status).stdout.split())
        assert "`sudo cronwise service install --system`" in shown


def test_root_who_has_logged_in_can_still_have_a_user_service(cronwise, machine, manager, unit):
    machine.become("root")
    manager.linger("no")
    assert cronwise.json("service", "install")["unit"] == str(unit)


def test_the_system_service(cronwise, sudo, machine, manager, unit):
    manager.linger("no")
    done = cronwise("service", "install", "--system")
    assert "sudo journalctl -u cronwise" in done.stdout and "lingering" not in done.stderr
    assert manager.calls() == [
        f"--system enable {SYSTEM_UNIT}",
        "--system daemon-reload",
        "--system restart cronwise.service",
    ]
    assert systemd.values(machine.path(SYSTEM_UNIT).read_text(), "User") == ["root"]
    assert "at boot" in cronwise("service", "status", "--system").stdout
    assert "system service" in cronwise("status", status=3).stdout
    assert [each["status"] for each in service_findings(cronwise)] == ["ok"]
    man_page = machine.path("/usr/local/share/man/man1/cronwise.1")
    assert man_page.is_symlink() and not unit.exists()

    cronwise("service", "uninstall", "--system")
    assert "--system stop cronwise.service" in manager.calls()
    assert not machine.path(SYSTEM_UNIT).exists() and not man_page.is_symlink()


def test_root_need_not_repeat_the_flag_for_the_same_jobs(cronwise, sudo):
    cronwise("service", "install", "--system")
    assert cronwise.json("service", "install")["system"]
    assert cronwise.json("service", "status")["system"]
    assert not cronwise.json("service", "status", env={"CRONWISE_HOME": "other"})["system"]


def test_the_system_service_replaces_a_user_service_for_the_same_jobs(
    cronwise, sudo, manager, unit
):
    cronwise("service", "install")
    assert "replaces" in cronwise("service", "install", "--system").stderr
    assert "stop cronwise.service" in manager.calls() and not unit.exists()


def test_anyone_sees_the_system_service_but_only_root_changes_it(cronwise, sudo, machine, manager):
    cronwise("service", "install", "--system")
    machine.become("ann")
    cronwise.env["CRONWISE_HOME"] = "anns"
    assert "sudo" in cronwise("service", "status", "--system").stderr
    for verb in ("install", "uninstall"):
        assert "sudo" in cronwise("service", verb, "--system", status=1).stderr
    assert "root's jobs" in service_findings(cronwise)[0]["message"]
    manager.report("inactive", "")
    assert "--system" in cronwise("service", "uninstall").stderr
    assert machine.path(SYSTEM_UNIT).exists()
