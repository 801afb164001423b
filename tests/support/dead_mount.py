"""A real FUSE mount that never answers, in a namespace that the product's commands enter."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.waiting import need, unavailable

SERVER = """
import ctypes, os, struct, sys, threading

def take_requests(device):
    # It agrees to the kernel's greeting, and then reads requests without ever replying.
    (unique,) = struct.unpack_from("Q", os.read(device, 2**21), 8)
    reply = struct.pack("IIIIHHI", 7, 22, 0, 0, 0, 0, 4096)
    os.write(device, struct.pack("IiQ", 16 + len(reply), 0, unique) + reply)
    while True:
        os.read(device, 2**21)

print("ready", flush=True)
for line in sys.stdin:
    how, path = line.rstrip("\\n").split(" ", 1)
    device, mode = os.open("/dev/fuse", os.O_RDWR), os.stat(path).st_mode & 0o170000
    options = f"fd={device},rootmode={mode:o},user_id=0,group_id=0,allow_other".encode()
    status = ctypes.CDLL(None).mount(b"dead", path.encode(), b"fuse", 0, options)
    if how == "unkillable" and status == 0:
        threading.Thread(target=take_requests, args=[device], daemon=True).start()
    print("mounted" if status == 0 else "", flush=True)
"""


class DeadMount:
    def __init__(self, server, path):
        self._server, self.path = server, path

    def hang(self, path=None, unkillable=False):
        """From now on, whatever touches the path blocks. It is an ordinary folder until then.

        With `unkillable`, not even KILL ends such a process, as when a FUSE server has hung.
        """
        how = "unkillable" if unkillable else "killable"
        self._server.stdin.write(f"{how} {path or self.path}\n".encode())
        self._server.stdin.flush()
        if not self._server.stdout.readline().strip():
            unavailable("FUSE cannot be mounted here")

    def abort(self):
        """Whatever was blocked gets an error. No command can be started afterwards."""
        self._server.stdin.close()
        self._server.wait()


@contextmanager
def dead_mount(cronwise):
    path = Path(cronwise.scratch, "mount")
    path.mkdir()
    # Root needs no user namespace, in which it could not become another account.
    own_users = [] if os.geteuid() == 0 else ["-U"]
    has_namespace = bool(cronwise.prefix)  # That of a small disk.
    way_in = cronwise.prefix or [need("unshare"), "-m", *["-r"] * len(own_users)]
    command = [*way_in, sys.executable, "-c", SERVER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        if not server.stdout.readline():
            unavailable("mount namespaces are not allowed here")
        if not has_namespace:
            enter = [need("nsenter"), f"--target={server.pid}", "-m", "--preserve-credentials"]
            cronwise.prefix = [*enter, *own_users, "env", "-C", str(cronwise.folder)]
        yield DeadMount(server, path)
