"""A disk that can really fill: the home as a small tmpfs, in a namespace that commands enter."""

import errno
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.waiting import need, unavailable


class Disk:
    def __init__(self, root):
        self.root = root

    def fill(self):
        with open(self.root / "filler", "ab", buffering=0) as filler:
            with pytest.raises(OSError) as full:
                while True:
                    filler.write(bytes(65536))
            assert full.value.errno == errno.ENOSPC

    def free(self):
        (self.root / "filler").unlink(missing_ok=True)


@contextmanager
def small_disk(cronwise, size):
    cronwise.home.mkdir()
    script = f'mount -t tmpfs -o size={size},mode=700 tmpfs "$0" && echo mounted && exec cat'
    command = [need("unshare"), "-rm", "sh", "-c", script, cronwise.home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            unavailable("mount namespaces are not allowed here")
        enter = [need("nsenter"), f"--target={holder.pid}", "-U", "-m", "--preserve-credentials"]
        cronwise.prefix = [*enter, "env", "-C", str(cronwise.folder)]
        yield Disk(Path(f"/proc/{holder.pid}/root{cronwise.home}"))
