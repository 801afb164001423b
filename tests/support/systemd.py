"""Reading a unit as systemd does, and a stand-in for the manager that tests must not touch."""

import re
import shlex
import subprocess
from pathlib import Path

from support.waiting import need

_SYSTEMCTL = """#!/bin/sh
here=$(dirname "$0")
[ "$2" = show ] && exec cat "$here/properties"
echo "$*" >>"$here/calls"
case $2 in
$(cat "$here/fails")) echo "Job for cronwise.service failed." >&2; exit 1 ;;
restart) [ "$3" = --no-block ] || cp "$here/started" "$here/properties" ;;
esac
"""


class Manager:
    """`systemctl` and `loginctl` that answer as they are told to, and note what they are asked."""

    def __init__(self, product):
        self._folder = product.scratch / "manager"
        self._folder.mkdir()
        self._write("systemctl", _SYSTEMCTL)
        self._write("calls", "")
        self._write("started", "MainPID=4242\nActiveState=active\nUnitFileState=enabled\n")
        self.report("inactive", "")
        self.linger("yes")
        self.fail("nothing")
        product.env["PATH"] = f"{self._folder}:{product.env['PATH']}"

    def _write(self, name, text):
        (self._folder / name).write_text(text)
        (self._folder / name).chmod(0o700)

    def report(self, state, file_state="enabled", pid=0):
        self._write(
            "properties", f"MainPID={pid}\nActiveState={state}\nUnitFileState={file_state}\n"
        )

    def linger(self, answer):
        self._write("loginctl", f"#!/bin/sh\necho Linger={answer}\n")

    def fail(self, verb):
        self._write("fails", verb)

    def vanish(self):
        self._write("systemctl", "#!/bin/sh\necho Failed to connect to bus >&2; exit 1\n")

    def calls(self):
        return (self._folder / "calls").read_text().replace("--user ", "").splitlines()


def values(unit, key):
    return re.findall(rf"(?m)^{key}=(.*)", unit)


def command(unit, key, main_pid=0):
    (line,) = values(unit, key)
    line = line.replace("${MAINPID}", str(main_pid))
    return shlex.split(line.replace("%%", "%").replace("$$", "$"))


def environment(unit):
    entries = [shlex.split(line.replace("%%", "%"))[0] for line in values(unit, "Environment")]
    return dict(entry.split("=", 1) for entry in entries)


def verify(unit, scratch, log_level="info"):
    """What `systemd-analyze verify` says. At `debug`, that includes the unit as it was read."""
    folder = Path(scratch, "verify")
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / "cronwise.service").write_text(unit)
    done = subprocess.run(
        [need("systemd-analyze"), "--user", "verify", folder / "cronwise.service"],
        env={"HOME": folder, "XDG_RUNTIME_DIR": folder, "SYSTEMD_LOG_LEVEL": log_level},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return [line.strip() for line in (done.stdout + done.stderr).splitlines()]


def complaints(unit, scratch):
    """Other units of the machine are loaded too, and their faults are not ours."""
    return [line for line in verify(unit, scratch) if "cronwise" in line]
