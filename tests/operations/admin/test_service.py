"""The `service` commands. The manager is a stand-in, so no real one is ever asked."""

from pathlib import Path

import pytest

from support.systemd import Manager


@pytest.fixture(autouse=True)
def manager(cronwise):
    return Manager(cronwise)


@pytest.fixture
def unit(cronwise):
    return Path(cronwise.env["HOME"], ".config/systemd/user/cronwise.service")


def test_print_changes_nothing(cronwise, manager):
    assert "[Service]" in cronwise("service", "install", "--print").stdout
    assert manager.calls() == []
    assert not cronwise.home.exists() and not any(Path(cronwise.env["HOME"]).iterdir())


def test_install_writes_enables_and_starts(cronwise, manager, unit):
    done = cronwise("service", "install")
    assert "is running" in done.stdout and done.stderr == ""
    assert unit.read_text() == cronwise("service", "install", "--print").stdout
    assert manager.calls() == [f"enable {unit}", "daemon-reload", "restart cronwise.service"]
    assert cronwise.json("service", "status") == {
        "unit": str(unit),
        "installed": True,
        "database": str(cronwise.home / "cronwise.db"),
        "systemd": True,
        "enabled": True,
        "state": "active",
        "pid": 4242,
        "lingering": True,
    }


def test_installing_again_restarts_the_service(cronwise, manager):
    cronwise("service", "install")
    manager.report("active", pid=cronwise.daemon().pid)
    cronwise("service", "install")
    assert manager.calls().count("restart cronwise.service") == 2


def test_a_change_of_home_is_pointed_out(cronwise):
    cronwise("service", "install")
    other = {"CRONWISE_HOME": "other"}
    assert "not this shell's" in cronwise("service", "status", env=other).stderr
    warning = cronwise("service", "install", env=other).stderr
    assert f"no longer runs the jobs in {cronwise.home}" in warning


def test_a_foreground_daemon_is_left_running(cronwise, manager):
    daemon = cronwise.daemon()
    done = cronwise("service", "install")
    assert f"(pid {daemon.pid})" in done.stderr and "takes over" in done.stderr
    assert manager.calls()[-1] == "restart --no-block cronwise.service"
    assert daemon.poll() is None


def test_lingering_that_is_off_comes_with_its_mend(cronwise, manager):
    manager.linger("no")
    assert "loginctl enable-linger" in cronwise("service", "install").stderr
    assert "at login" in cronwise("service", "status").stdout


@pytest.mark.parametrize("missing", ["manager", "systemctl"])
def test_without_systemd_the_unit_is_written_with_a_warning(cronwise, manager, unit, missing):
    manager.vanish()
    if missing == "systemctl":
        cronwise.env["PATH"] = str(cronwise.folder)
    done = cronwise("service", "install")
    booted = Path("/run/systemd/system").is_dir()
    assert ("XDG_RUNTIME_DIR" if booted else "`cronwise daemon`") in done.stderr
    assert unit.exists() and "is running" not in done.stdout
    assert cronwise.json("service", "status", status=3)["systemd"] is False
    cronwise("service", "uninstall")
    assert not unit.exists()


def test_a_failed_start_points_at_the_journal(cronwise, manager):
    manager.fail("restart")
    assert "journalctl" in cronwise("service", "install", status=1).stderr
    manager.report("activating")
    assert "journalctl" in cronwise("service", "status", status=3).stdout


def test_a_bad_config_is_refused_before_anything_is_installed(cronwise, manager, unit):
    cronwise.configure("wrokers = 2")
    assert "workers" in cronwise("service", "install", status=2).stderr
    assert not unit.exists() and manager.calls() == []


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_a_unit_written_by_hand_is_left_alone(cronwise, manager, unit, verb):
    unit.parent.mkdir(parents=True)
    unit.write_text("[Service]\n")
    assert "not written by cronwise" in cronwise("service", verb, status=1).stderr
    assert unit.read_text() == "[Service]\n" and manager.calls() == []


def test_uninstall_keeps_the_jobs(cronwise, manager, unit):
    cronwise("add", "backup", "--manual", "true")
    cronwise("service", "install")
    cronwise("service", "uninstall")
    assert manager.calls()[3:] == [
        "stop cronwise.service",
        "disable cronwise.service",
        "daemon-reload",
    ]
    assert not unit.exists() and len(cronwise.json("list")) == 1
    manager.report("inactive", "")
    assert "not installed" in cronwise("service", "uninstall").stderr
    assert "not installed" in cronwise("service", "status", status=3).stdout
