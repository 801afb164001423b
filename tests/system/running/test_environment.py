"""What the service and its jobs get of the user's shell and session."""

import base64
import re
from pathlib import Path

import pytest

from system.guest.wheels import CHECKOUT
from system.steps import ended_run, install_with_lingering, output, start

PASSWORD = "s3cret-of-the-proxy"


@pytest.fixture(scope="module")
def ann(guest):
    ann = guest.log_in("ann")
    ann(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
        "-addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
    )
    ann.write("receiver.py", Path(__file__).with_name("alert_receiver.py").read_text())
    receiver = ann("python3 receiver.py >received 2>/dev/null & echo $!")
    ann.wait_until("grep ready received")
    ann(f"export http_proxy=http://ann:{PASSWORD}@127.0.0.1:3128")
    ann("export SSL_CERT_FILE=$PWD/certificate.pem")
    install_with_lingering(ann)
    yield ann
    ann(f"kill {receiver}")


def test_the_services_alerts_use_the_shells_proxy(ann):
    start(ann, "proxied", "false", "--notify json://localhost:9/proxied")
    credentials = base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
    line = ann.wait_until("grep /proxied received").splitlines()[0]
    assert line == f"http://localhost:9/proxied Basic {credentials}"


def test_the_services_pings_trust_the_shells_certificates(ann):
    start(ann, "trusted", "true", "--ping https://localhost:8443/trusted")
    ann.wait_until("grep /trusted received")


def test_only_the_owner_can_read_the_proxys_password(ann):
    assert PASSWORD not in ann("systemctl --user cat cronwise; systemctl --user show cronwise")
    holders = f"grep -rlZ {PASSWORD} .config .local/state .local/share/cronwise"
    assert ann(f"{holders} | xargs -0 stat -c %a") == "600"


def start_agent_with_key(shell, comment, options=""):
    shell(f"eval $(ssh-agent {options})")
    shell(f"ssh-keygen -q -t ed25519 -N '' -C {comment} -f {comment} && ssh-add {comment}")


def test_a_job_reaches_an_ssh_agent_whose_socket_it_was_given(ann):
    start_agent_with_key(ann, "fixed-key", "-a $XDG_RUNTIME_DIR/agent")
    start(ann, "mirror", "ssh-add -l", '--env SSH_AUTH_SOCK="$SSH_AUTH_SOCK"')
    assert ended_run(ann, "mirror")["status"] == "succeeded"
    assert "fixed-key" in output(ann, "mirror")


def test_a_job_can_ask_for_the_display_and_agent_of_a_later_login(ann):
    start_agent_with_key(ann, "session-key")
    ann("DISPLAY=:7 systemctl --user import-environment DISPLAY SSH_AUTH_SOCK")
    start(ann, "stretch", f"{recipe_for_the_desktop()}; echo $DISPLAY; ssh-add -l")
    assert ended_run(ann, "stretch")["status"] == "succeeded"
    display, key = output(ann, "stretch").splitlines()
    assert display == ":7" and "session-key" in key


def recipe_for_the_desktop():
    manual = (CHECKOUT / "docs/how-to/run-as-a-service.md").read_text()
    return re.search(r"export \$\(systemctl --user show-environment[^;]*", manual)[0]


def test_a_job_reaches_the_session_bus(ann):
    ask = 'busctl --address="$DBUS_SESSION_BUS_ADDRESS" --no-legend --acquired list'
    start(ann, "tea", ask)
    assert ended_run(ann, "tea")["status"] == "succeeded"
    assert "org.freedesktop.DBus" in output(ann, "tea")
