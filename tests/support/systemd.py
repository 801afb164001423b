"""Reading a unit as systemd does, and a stand-in for the manager that tests must not touch."""

import re
import shlex
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from support.product import MARK
from support.waiting import need, wait_for

_SYSTEMCTL = """#!/bin/sh
here=$(dirname "$0")
echo "$XDG_RUNTIME_DIR $DBUS_SESSION_BUS_ADDRESS" >"$here/address"
[ "$2" = show ] && exec cat "$here/properties"
[ "$2" = show-environment ] && exec cat "$here/environment"
echo "$*" >>"$here/calls"
case $2 in
$(cat "$here/fails")) echo "Job for cronwise.service failed." >&2; exit 1 ;;
restart) [ "$3" = --no-block ] || cp "$here/started" "$here/properties" ;;
stop) echo ActiveState=inactive >"$here/properties" ;;
esac
"""

_MOUNTS = """
for folder in /etc /run /usr/local/share /usr/share/dbus-1; do
    [ -d $folder ] && { mount --bind "$0$folder" $folder || exit; }
done
exec "$@"
"""


class Machine:
    """Commands see scratch folders in place of those that tell of systemd, or that root changes."""

    def __init__(self, product):
        self._product, self._root = product, product.scratch / "machine"
        for folder in ("etc", "run/systemd/system", "usr/local/share", "usr/share/dbus-1"):
            (self._root / folder).mkdir(parents=True)
        home = product.env["HOME"]
        accounts = f"root:x:0:0::{home}:/bin/sh\nann:x:1000:1000::{home}:/bin/sh\n"
        self.path("/etc/passwd").write_text(accounts)
        self.become("ann")

    def path(self, path):
        return self._root / path.lstrip("/")

    def create(self, folder):
        self.path(folder).mkdir(parents=True)

    def become(self, account):
        """The test's files belong to whichever account it is."""
        as_ann = [need("unshare"), "--map-user=1000", "--map-group=1000"]
        as_root = [need("unshare"), "-rm", "/bin/sh", "-c", _MOUNTS, self._root]
        self._product.prefix = {"root": as_root, "ann": as_root + as_ann}[account]


class Manager:
    """`systemctl` and `loginctl` that answer as they are told to, and note what they are asked."""

    def __init__(self, product):
        self._folder = product.scratch / "manager"
        self._folder.mkdir()
        self.answer()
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

    def start_once_asked_about_lingering(self):
        self._write("starting", _SYSTEMCTL)
        self._write("loginctl", '#!/bin/sh\necho Linger=yes; cd "${0%/*}"; cp starting systemctl\n')
        self.vanish()

    def fail(self, verb):
        self._write("fails", verb)

    def set_environment(self, **variables):
        self._write("environment", "".join(f"{name}={text}\n" for name, text in variables.items()))

    def address(self):
        """The runtime folder and the bus, if any, through which it was last asked."""
        return (self._folder / "address").read_text().split()

    def answer(self):
        self._write("systemctl", _SYSTEMCTL)

    def vanish(self):
        self._write("systemctl", "#!/bin/sh\necho Failed to connect to bus >&2; exit 1\n")

    def calls(self):
        return (self._folder / "calls").read_text().replace("--user ", "").splitlines()


class Service:
    """Plays systemd's part: the unit's command and variables, and a real notify socket."""

    def __init__(self, cronwise, stack, unit):
        self.unit, self._cronwise, self._stack = unit, cronwise, stack
        self._socket = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self._socket.bind("")  # The kernel picks an abstract name.
        self._socket.setblocking(False)
        self._messages = []

    def start(self):
        env = {name: self._cronwise.env[name] for name in ("HOME", MARK)}
        env["NOTIFY_SOCKET"] = "@" + self._socket.getsockname()[1:].decode()
        env |= environment(self.unit) | {"WATCHDOG_USEC": "600000"}
        # As under systemd, the watchdog belongs to the pid that is started.
        prefix = ["/bin/sh", "-c", 'export WATCHDOG_PID=$$; exec "$@"', "sh"]
        words = [*prefix, *command(self.unit, "ExecStart")]
        process = self._stack.enter_context(subprocess.Popen(words, env=env, cwd="/"))
        self._stack.callback(process.kill)
        return process

    def wait_until_told(self, message, times=1):
        def told():
            with suppress(BlockingIOError):
                self._messages.append(self._socket.recv(4096).decode())
            return self._messages.count(message) >= times

        wait_for(told, message)


def values(unit, key):
    return re.findall(rf"(?m)^{key}=(.*)", unit)


def command(unit, key, main_pid=0):
    (line,) = values(unit, key)
    line = line.replace("${MAINPID}", str(main_pid))
    return shlex.split(line.replace("%%", "%").replace("$$", "$"))


def environment(unit):
    entries = [shlex.split(line.replace("%%", "%"))[0] for line in values(unit, "Environment")]
    found = dict(entry.split("=", 1) for entry in entries)
    for path in environment_files(unit):  # systemd reads double quotes as a shell does.
        shown = subprocess.check_output(["/bin/sh", "-ac", '. "$0"; env', path], env={}, text=True)
        given = dict(line.split("=", 1) for line in shown.splitlines())
        found |= {name: given[name] for name in re.findall(r"(?m)^\w+", path.read_text())}
    return found


def environment_files(unit):
    patterns = (line.removeprefix("-") for line in values(unit, "EnvironmentFile"))
    return [Path(re.sub(r"\\(.)", r"\1", each).replace("%%", "%")) for each in patterns]


def verify(unit, scratch, log_level="info", manager="--user"):
    """What `systemd-analyze verify` says. At `debug`, that includes the unit as it was read."""
    folder = Path(scratch, "verify")
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / "cronwise.service").write_text(unit)
    done = subprocess.run(
        [need("systemd-analyze"), manager, "verify", folder / "cronwise.service"],
        env={"HOME": folder, "XDG_RUNTIME_DIR": folder, "SYSTEMD_LOG_LEVEL": log_level},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return [line.strip() for line in (done.stdout + done.stderr).splitlines()]


def complaints(unit, scratch, manager="--user"):
    """Other units of the machine are loaded too, and their faults are not ours."""
    return [line for line in verify(unit, scratch, manager=manager) if "cronwise" in line]
