"""`su` and `sudo`, which do not tell a command where the user's manager is."""

import json
import shlex

import pytest

from system.steps import is_alive

UNIT = "/home/ann/.config/systemd/user/cronwise.service"


@pytest.fixture(scope="module")
def dee(guest):
    """An administrator, who acts for ann while she is not logged in."""
    dee = guest.log_in("dee")
    yield dee
    dee(under_sudo("cronwise service uninstall"))
    dee("sudo loginctl disable-linger ann")


def under_su(command):
    return f"sudo su - ann -c {shlex.quote(command)}"


def under_sudo(command):
    return f"sudo -i -u ann {command}"


def test_sudo_service_install_is_refused_and_names_the_system_service(dee):
    refused = dee.run("sudo cronwise service install")
    assert refused.status == 2
    assert "--system" in refused.err
    assert dee("sudo find /root /etc/systemd -name cronwise.service") == ""


def test_install_fails_for_a_user_who_has_no_manager_and_says_what_to_do(dee):
    dee("sudo loginctl disable-linger ann")
    dee.wait_until("! systemctl is-active --quiet user@$(id -u ann)")
    refused = dee.run(under_sudo("cronwise service install"))
    assert refused.status == 1
    assert "sudo loginctl enable-linger ann" in refused.err
    dee(f"sudo test ! -e {UNIT}")


@pytest.mark.parametrize("as_ann", [under_su, under_sudo])
def test_a_lingering_users_service_is_installed_examined_and_stopped(dee, as_ann):
    dee("sudo loginctl enable-linger ann")
    service = json.loads(dee(as_ann("cronwise service install --json")))
    assert service["state"] == "active" and is_alive(dee, service["pid"])

    found = json.loads(dee(as_ann("cronwise doctor --json")))
    assert [each["message"] for each in found if each["check"] == "service"] == [
        "active, and enabled"
    ]

    dee(as_ann("cronwise service uninstall"))
    assert not is_alive(dee, service["pid"])
    dee(f"sudo test ! -e {UNIT}")


def test_uninstall_fails_and_keeps_the_unit_if_it_cannot_stop_the_daemon(dee):
    dee("sudo loginctl enable-linger ann")
    service = json.loads(dee(under_sudo("cronwise service install --json")))
    manager = dee("systemctl show user@$(id -u ann) --property MainPID --value")
    dee(f"sudo kill -STOP {manager}")
    try:
        assert dee.run(under_sudo("cronwise service uninstall")).status == 1
    finally:
        dee(f"sudo kill -CONT {manager}")
    assert is_alive(dee, service["pid"])
    dee(f"sudo test -e {UNIT}")
