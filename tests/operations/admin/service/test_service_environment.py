"""What the service and its jobs get of the shell's environment."""

import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import systemd
from support.waiting import need, wait_for

pytestmark = pytest.mark.usefixtures("manager")

PROXY = """http://ann:hunter2$x"`\\@127.0.0.1:9"""
GUIDE = Path(__file__).parents[4] / "docs/how-to/run-as-a-service.md"


@pytest.fixture
def start_service(cronwise, unit):
    def start(**shell):
        cronwise("service", "install", env=shell)
        service = systemd.Service(cronwise, stack, unit.read_text())
        service.start()
        service.wait_until_told("READY=1")

    with ExitStack() as stack:
        yield start


def test_proxies_and_certificates_reach_the_service_privately(cronwise, start_service, unit):
    (cronwise.folder / "ca.pem").touch()
    start_service(https_proxy=PROXY, NO_PROXY="localhost", SSL_CERT_FILE="ca.pem", OTHER="1")
    (private,) = systemd.environment_files(unit.read_text())
    assert "hunter2" not in unit.read_text() and private.stat().st_mode & 0o777 == 0o600
    cronwise("add", "look", "--manual", "env")
    seen = set(cronwise("run", "look", "--wait").stdout.splitlines())
    certificate = f"SSL_CERT_FILE={cronwise.folder / 'ca.pem'}"
    assert {f"https_proxy={PROXY}", "NO_PROXY=localhost", certificate} <= seen
    assert "OTHER=1" not in seen
    cronwise("service", "uninstall")
    assert not private.exists()


def test_a_proxy_that_the_service_lacks_is_pointed_out(cronwise):
    shell = {"https_proxy": PROXY}
    cronwise("service", "install")
    assert "https_proxy" in cronwise("service", "status", env=shell).stderr
    shown = cronwise("doctor", env=shell, status=1).stdout
    assert "https_proxy" in shown and "hunter2" not in shown
    assert cronwise("service", "install", env=shell).stderr == ""
    assert cronwise("service", "status").stderr == ""


def test_a_proxy_that_is_dropped_is_pointed_out_and_deleted(cronwise, unit):
    cronwise("service", "install", env={"https_proxy": PROXY, "CRONWISE_HOME": "100% [a]"})
    (private,) = systemd.environment_files(unit.read_text())
    assert "no longer has https_proxy" in cronwise("service", "install").stderr
    assert not private.exists()


def test_a_file_that_was_added_by_hand_is_never_deleted(cronwise, unit):
    cronwise("service", "install")
    (own := cronwise.folder / "cronwise.env").touch()
    unit.write_text(unit.read_text().replace("[Service]", f"[Service]\nEnvironmentFile={own}"))
    cronwise("service", "uninstall")
    assert own.exists()


def test_a_value_that_systemd_cannot_pass_on_is_refused_unseen(cronwise, unit):
    done = cronwise("service", "install", env={"https_proxy": "hunter2\nA=b"}, status=2)
    assert "https_proxy" in done.stderr and "hunter2" not in done.stderr and not unit.exists()


def test_a_job_reaches_an_agent_whose_socket_it_is_given(cronwise, start_service):
    start_service()
    agent, place = str(cronwise.scratch / "agent"), {"cwd": cronwise.folder, "check": True}
    env = cronwise.env | {"SSH_AUTH_SOCK": agent}
    subprocess.run([need("ssh-agent"), "-a", agent], env=env, stdout=subprocess.DEVNULL, **place)
    wait_for(Path(agent).exists, "the agent")
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-C", "my-key", "-f", "key"], **place)
    subprocess.run(["ssh-add", "-q", "key"], env=env, **place)
    cronwise("add", "keys", "--manual", "ssh-add -l", env=env)
    cronwise("run", "keys", "--wait", status=2)
    cronwise("edit", "keys", "--env", f"SSH_AUTH_SOCK={agent}")
    assert "my-key" in cronwise("run", "keys", "--wait").stdout


def test_the_guides_recipe_finds_a_desktop_that_began_later(cronwise, start_service, manager):
    start_service()
    (recipe,) = re.findall(r"(?m)^ *'(export \$\(systemctl .*\);) ", GUIDE.read_text())
    cronwise("add", "look", "--manual", f'{recipe} echo "$DISPLAY $SSH_AUTH_SOCK $OTHER"')
    manager.set_environment(HOME="/", https_proxy=PROXY)
    assert cronwise("run", "look", "--wait").stdout.split() == []
    manager.set_environment(DISPLAY=":7", SSH_AUTH_SOCK="/tmp/agent.1", OTHER="1")
    assert cronwise("run", "look", "--wait").stdout.split() == [":7", "/tmp/agent.1"]
