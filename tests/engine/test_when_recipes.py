"""The `--when` lines of the manual, pointed at a server and a /sys of the test's own."""

import re
from pathlib import Path

from support.servers import http_server
from support.waiting import need

MANUAL = (Path(__file__).parents[2] / "docs/how-to/handle-failures.md").read_text()
NETWORK, MAINS = re.findall(r"--when '(.*?)'", MANUAL)


def runs_when(cronwise, line):
    cronwise("add", "job", "--replace", "--manual", "--when", line, "--when-timeout", "0s", "true")
    return {0: True, 125: False}[cronwise("run", "job", status=None).returncode]


def test_the_network(cronwise):
    need("curl")
    with http_server() as server:
        line, count = re.subn(r"https://\S+", f"http://{server.place}/", NETWORK)
        assert count == 1 and runs_when(cronwise, line)
    assert not runs_when(cronwise, line)


def test_mains_power(cronwise):
    for supply in ("AC", "BAT0", "usb"):
        (cronwise.folder / supply).mkdir()
    (cronwise.folder / "usb/online").write_text("0\n")
    for online in (0, 1):
        (cronwise.folder / "AC/online").write_text(f"{online}\n")
        assert runs_when(cronwise, MAINS.replace("/sys/class/power_supply", ".")) == online
