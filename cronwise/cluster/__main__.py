"""The process of a cluster's daemon or worker."""

import os
import sys
from contextlib import closing, suppress
from hashlib import sha256
from itertools import count
from zlib import crc32

from cronwise.cluster.daemon import daemon_loop
from cronwise.cluster.worker import worker_loop
from cronwise.core.errors import CronwiseError
from cronwise.core.text import to_bytes
from cronwise.daemon.event_log import EventLog
from cronwise.daemon.role import DAEMON_ROLE, WORKER_ROLE
from cronwise.daemon.settings import Settings
from cronwise.daemon.startup import main, open_when_possible
from cronwise.host.daemon_lock import DaemonLock
from cronwise.host.home import Home
from cronwise.host.processes import boot_identity

_LOOPS = {DAEMON_ROLE: daemon_loop, WORKER_ROLE: worker_loop}


def _serve(settings: Settings, signals: int, log: EventLog) -> None:
    cluster_home = Home.locate()
    home, lock = _first_free_folder(cluster_home, settings.role.name)
    with closing(lock):
        home.node = _key(home)
        if space := open_when_possible(home, signals, log):
            with closing(space.store):
                _LOOPS[settings.role](space, settings, lock, log, signals).run()


def _first_free_folder(cluster_home: Home, role: str) -> tuple[Home, DaemonLock]:
    """A restarted node gets the folder that it had before, and takes over the runners there."""
    cluster_home.create()
    # Journals refer to runs by id, so nodes of different databases must not share a folder.
    homes = (
        cluster_home.of_node(f"{role}-{crc32(to_bytes(cluster_home.database)):08x}-{n}")
        for n in count(1)
    )
    while True:
        home = next(homes)
        home.create()
        with suppress(CronwiseError):
            return home, DaemonLock(home)


def _key(home: Home) -> str:
    """The node's key depends on the boot, so that clones of a machine get different keys."""
    path = os.path.join(home.state, "key")
    if not (os.path.exists(path) and os.path.getsize(path)):
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            file.write(os.urandom(8).hex())
    with open(path) as file:
        seed = f"{file.read()} {boot_identity()} {home.state!a}"
    return f"{sha256(seed.encode()).hexdigest()[:12]}-"


if __name__ == "__main__":
    sys.exit(main(_serve))
