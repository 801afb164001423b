"""`desktop://`, on a private bus where the test is the notification service."""

import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest
from jeepney import HeaderFields, MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection

from cronwise.alerts.senders import Undelivered, notify, why_unusable
from cronwise.core.model.alerts import Alert
from support.waiting import need, wait_for

CONFIG = """<busconfig><type>session</type><listen>{}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


@pytest.fixture
def bus(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("bus")
    address = f"unix:path={folder}/bus"
    (folder / "config").write_text(CONFIG.format(address))
    command = [need("dbus-daemon"), f"--config-file={folder}/config", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as daemon:
        try:
            assert daemon.stdout.readline()
            monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
            monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))
            yield address
        finally:
            daemon.terminate()


@contextmanager
def desktop(address, *capabilities):
    """Yields the title and body of each notification."""
    shown, is_over = [], threading.Event()

    def serve():
        while not is_over.is_set():
            with suppress(TimeoutError):
                call = connection.receive(timeout=0.02)
                if call.header.message_type != MessageType.method_call:
                    continue
                if call.header.fields[HeaderFields.member] == "GetCapabilities":
                    connection.send(new_method_return(call, "as", (["body", *capabilities],)))
                elif call.header.fields[HeaderFields.signature] == "susssasa{sv}i":
                    shown.append(call.body[3:5])
                    connection.send(new_method_return(call, "u", (1,)))

    with open_dbus_connection(address, auth_timeout=20) as connection:
        connection.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield shown
        finally:
            is_over.set()
            thread.join()


def test_a_failure_waits_for_the_desktop_and_its_output_stays_text(cronwise, bus):
    cronwise.env["DBUS_SESSION_BUS_ADDRESS"] = bus
    daemon = cronwise.daemon()
    line = r"printf '<a href=x>&\0\377\n'; false"
    assert not cronwise("add", "job", "--in", "1ms", "--notify", "desktop://", line).stderr
    daemon.wait_to_say("no desktop took the notification")
    with desktop(bus, "body-markup") as shown:
        wait_for(lambda: shown, "the notification")
    title, body = shown[0]
    assert title.startswith("job failed on ") and "&lt;a href=x&gt;&amp;" in body


def test_it_needs_no_apprise_and_escapes_nothing_for_a_desktop_without_markup(bus, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert why_unusable("desktop://") is None
    with desktop(bus) as shown:
        notify("desktop://", Alert("failed", "job", 0, "a\0\udcff", log_tail="x" * 1900 + "a < b"))
    assert "a < b" in shown[0][1] and len(shown[0][1]) < 700


def test_without_a_session_the_error_says_so(tmp_path, monkeypatch):
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    with pytest.raises(Undelivered, match="cannot reach the desktop session's bus"):
        notify("desktop://", Alert("test", "job", 0))
    monkeypatch.delenv("XDG_RUNTIME_DIR")
    with pytest.raises(Undelivered, match="no desktop session"):
        notify("desktop://", Alert("test", "job", 0))
