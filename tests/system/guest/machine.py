"""A guest in QEMU: emulated in software, with no network, on a copy of the image."""

import json
import subprocess
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from support.waiting import need, wait_for
from system.guest.cache import run
from system.guest.port import DEADLINE, Port
from system.guest.shell import Login, Shell

MEMORY_MB = 768
LOGIN_PORTS = ("login1", "login2")

_KERNEL_OPTIONS = (
    "root=/dev/nvme0n1 rootwait rw console=ttyS0 mitigations=off "
    # QEMU can reuse its translation of a library only while that stays at the same address.
    "norandmaps "
    # The kernel's own checks of the timer and of stalls misfire when the host is busy.
    "no_timer_check nowatchdog tsc=reliable cryptomgr.notests loglevel=4 "
    "systemd.default_device_timeout_sec=600"
)


class Guest:
    """`root` is a root shell, and `log_in` gives an ordinary user's."""

    def __init__(self, image: Path):
        self._image = image
        self._scratch = tempfile.TemporaryDirectory(prefix="guest-")  # A socket's path is short.
        self.folder = Path(self._scratch.name)
        self.root = self._qemu = None
        self._ports = {}
        self._logins = {}
        self._ahead = timedelta()
        disk = ("-b", image / "disk", "-F", "raw", self.folder / "disk")
        run(need("qemu-img"), "create", "-f", "qcow2", *disk)

    def boot(self, hours_later=0):
        """With `hours_later`, the guest's clock says that it was off for that long."""
        self._ahead += timedelta(hours=hours_later)
        (self.folder / "monitor").unlink(missing_ok=True)
        self._qemu = subprocess.Popen(self._command(), cwd=self.folder, stdin=subprocess.DEVNULL)
        wait_for(self._connect, "QEMU to start", DEADLINE)
        self._ports["monitor"].expect("\n")
        self._monitor("qmp_capabilities")
        self._monitor("cont")
        self._ports["root"].expect("root-shell:")
        self.root = Shell(self._ports["root"])
        return self

    def log_in(self, user, port=None) -> Login:
        taken = [name for name, login in self._logins.items() if login.is_open]
        port = port or next(name for name in LOGIN_PORTS if name not in taken)
        self._logins[port] = Login(self._ports[port], user)
        return self._logins[port]

    def log_everyone_out(self):
        for login in self._logins.values():
            if login.is_open:
                login.log_out()

    def power_off(self):
        self.root.port.send("systemctl poweroff\n")
        self.wait_until_off()

    def wait_until_off(self):
        self._qemu.wait(DEADLINE)
        self.disconnect()

    def cut_power(self):
        """What the guest has not yet written to its disk is lost."""
        self._qemu.kill()
        self.wait_until_off()

    def suspend(self):
        self.root("systemctl suspend")
        wait_for(lambda: self._monitor("query-status")["status"] == "suspended", "S3", DEADLINE)

    def wake(self, hours_later=0):
        """With `hours_later`, the guest's clock says that it slept for that long."""
        self._ahead += timedelta(hours=hours_later)
        self._set_hardware_clock(datetime.now(UTC) + self._ahead)
        self._monitor("system_wakeup")
        # What is typed before the kernel has set the ports up again is lost.
        wait_for(self._answers, "the guest to wake", DEADLINE)

    def recent_log(self) -> str:
        """The end of the journal, or of the console if the guest does not answer."""
        with suppress(OSError):
            if self.root:
                return self.root.run("journalctl --no-hostname --lines 60", deadline=60).out
        console = self.folder / "console"
        return console.read_text(errors="replace")[-4000:] if console.exists() else ""

    def disconnect(self):
        """Frees the sockets for other clients."""
        self._logins.clear()
        while self._ports:
            self._ports.popitem()[1].close()

    def close(self):
        if self._qemu:
            self.cut_power()
        self._scratch.cleanup()

    def _command(self):
        clock = datetime.now(UTC) + self._ahead
        serial_ports = []
        for name in ("root", *LOGIN_PORTS):
            serial_ports += ["-serial", f"unix:{name},server=on,wait=off"]
        return [
            # So that QEMU ends even if this process is killed.
            *(need("setpriv"), "--pdeathsig", "KILL", need("qemu-system-x86_64")),
            *("-accel", "tcg", "-nodefaults", "-nic", "none", "-display", "none"),
            *("-m", str(MEMORY_MB), "-rtc", f"base={clock:%Y-%m-%dT%H:%M:%S}"),
            *("-global", "PIIX4_PM.disable_s3=0"),
            *("-kernel", self._image / "kernel", "-append", _KERNEL_OPTIONS),
            # A power cut here is the end of QEMU, not of the host, so the host need not sync.
            *("-drive", "file=disk,format=qcow2,if=none,id=disk,cache=unsafe"),
            *("-device", "nvme,drive=disk,serial=disk"),
            *("-chardev", "file,id=console,path=console,append=on", "-serial", "chardev:console"),
            *serial_ports,
            # It starts paused, so that no prompt is printed before we listen.
            *("-qmp", "unix:monitor,server=on,wait=off", "-S"),
        ]

    def _connect(self):
        assert self._qemu.poll() is None, "QEMU did not start"
        try:
            for name in ("monitor", "root", *LOGIN_PORTS):
                if name not in self._ports:
                    self._ports[name] = Port(self.folder / name)
        except (FileNotFoundError, ConnectionRefusedError):
            return False
        return True

    def _set_hardware_clock(self, now):
        """QEMU has no command for it, so this writes the clock's registers, which hold BCD."""
        for register, field in {9: "%y", 8: "%m", 7: "%d", 4: "%H", 2: "%M", 0: "%S"}.items():
            for line in (f"o /b 0x70 {register}", f"o /b 0x71 0x{now:{field}}"):
                self._monitor("human-monitor-command", {"command-line": line})

    def _monitor(self, command, arguments=None):
        port = self._ports["monitor"]
        port.send(json.dumps({"execute": command, "arguments": arguments or {}}) + "\n")
        [answer] = port.expect(r'(\{"(?:return|error)"[^\n]*)\n')
        assert "return" in json.loads(answer), answer
        return json.loads(answer)["return"]

    def _answers(self):
        self.root.port.send("\necho awake$((1 + 1))\n")
        try:
            self.root.port.expect("awake2", deadline=2)
        except TimeoutError:
            return False
        return True
