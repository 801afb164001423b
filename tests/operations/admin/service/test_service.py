"""The `service` commands. The manager is a stand-in, so no real one is ever asked."""

from pathlib import Path

import pytest

from support.release import released_code, running

pytestmark = pytest.mark.usefixtures("machine", "manager")


def test_print_changes_nothing(cronwise, manager):
    assert "[Service]" in cronwise("service", "install", "--print").stdout
    assert manager.calls() == []
    assert not cronwise.home.exists() and not any(Path(cronwise.env["HOME"]).iterdir())


def test_install_writes_enables_and_starts(cronwise, manager, unit):
    done = cronwise("service", "install")
    assert "is running" in done.stdout and done.stderr == ""
    assert "user service" in cronwise("status", status=3).stdout
    assert unit.read_text() == cronwise("service", "install", "--print").stdout
    assert manager.calls() == [f"enable {unit}", "daemon-reload", "restart cronwise.service"]
    assert cronwise.json("service", "status") == {
        "unit": str(unit),
        "system": False,
        "installed": True,
        "outdated": False,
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


@pytest.mark.parametrize("has_polkit", [True, False])
def test_lingering_that_is_off_comes_with_its_fix(cronwise, machine, manager, has_polkit):
    if has_polkit:
        if not Path("/usr/share/dbus-1").is_dir():
            pytest.skip("there is no /usr/share/dbus-1 to mount over")
        machine.create("/usr/share/dbus-1/system-services/org.freedesktop.PolicyKit1.service")
    manager.linger("no")
    fix = f"`{'' if has_polkit else 'sudo '}loginctl enable-linger ann`"
    assert fix in cronwise("service", "install").stderr
    assert "at login" in cronwise("service", "status").stdout
    assert any(fix in (each["mend"] or "") for each in cronwise.json("doctor", status=1))


def test_without_systemd_the_unit_is_written_with_a_warning(cronwise, machine, manager, unit):
    machine.path("/run/systemd/system").rmdir()
    manager.vanish()
    done = cronwise("service", "install")
    assert "`cronwise daemon`" in done.stderr
    assert unit.exists() and "is running" not in done.stdout
    assert cronwise.json("service", "status", status=3)["systemd"] is False
    cronwise("service", "uninstall")
    assert not unit.exists()


def test_a_missing_systemctl_is_no_systemd(cronwise):
    cronwise.prefix, cronwise.env["PATH"] = [], str(cronwise.folder)
    assert cronwise.json("service", "status", status=3)["systemd"] is False


@pytest.mark.parametrize("step", ["enable", "restart"])
def test_a_failed_start_points_at_the_journal(cronwise, manager, step):
    manager.fail(step)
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
    assert "not installed" in cronwise("service", "uninstall").stderr
    assert "not installed" in cronwise("service", "status", status=3).stdout


def test_a_service_that_cannot_be_stopped_is_not_removed(cronwise, manager, unit):
    cronwise("service", "install")
    manager.fail("stop")
    assert cronwise("service", "uninstall", status=1).stdout == "" and unit.exists()


def test_a_service_that_has_lost_its_file_is_still_stopped(cronwise, manager, unit):
    cronwise("service", "install", env={"https_proxy": "http://127.0.0.1:9"})
    unit.unlink()
    cronwise("service", "uninstall")
    assert "stop cronwise.service" in manager.calls() and not list(cronwise.home.glob("*.env"))


def test_uninstall_leaves_no_failed_unit_listed(cronwise, manager):
    cronwise("service", "install")
    manager.report("failed")
    cronwise("service", "uninstall")
    assert "reset-failed cronwise.service" in manager.calls()


def test_a_unit_of_the_release_is_only_said_to_be_outdated(cronwise, manager, tmp_path_factory):
    running(released_code(tmp_path_factory), cronwise)("service", "install")
    manager.report("active", pid=cronwise.daemon().pid)
    assert cronwise.json("service", "status")["outdated"]
    assert "`cronwise service install` again" in cronwise("service", "status").stderr
    (warning,) = [each for each in cronwise.json("doctor") if each["status"] != "ok"]
    assert "`cronwise service install` again" in warning["mend"]
    assert not cronwise.json("service", "install")["outdated"]


def test_doctor_looks_at_the_web_service_and_keeps_its_options(cronwise, manager):
    cronwise("service", "install", "--web", "--port", "9000")
    manager.report("failed")
    shown = " ".join(cronwise("doctor", status=1).stdout.split())
    assert "`cronwise service install --web --host 127.0.0.1 --port 9000`" in shown


@pytest.mark.parametrize(
    ("flags", "fix"),
    [("--worker", "CRONWISE_DATABASE"), ("--queue a", "--worker"), ("--web --worker", "just one")],
)
def test_flags_that_do_not_fit_are_refused(cronwise, manager, flags, fix):
    assert fix in cronwise("service", "install", *flags.split(), status=2).stderr
    assert manager.calls() == []
