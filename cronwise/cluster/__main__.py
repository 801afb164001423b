"""The process of a cluster's daemon or worker."""

import os
import sys
from contextlib import closing, suppress
from hashlib import sha256
from itertools import count
from zlib import crc32

from cronwise.cluster.daemon import ClusterDaemon
from cronwise.cluster.worker import Worker
from cronwise.core.errors import CronwiseError
from cronwise.core.model.nodes import DAEMON, WORKER
from cronwise.core.text import to_bytes
from cronwise.daemon.event_log import EventLog
from cronwise.daemon.settings import Settings
from cronwise.daemon.startup import main, open_when_possible
from cronwise.host.daemon_lock import DaemonLock
from cronwise.host.home import Home
from cronwise.host.processes import boot_identity


def _serve(settings: Settings, signals: int, log: EventLog) -> None:
    cluster_home = Home.locate()
    home, lock = _first_free_folder(cluster_home, WORKER if settings.queues else DAEMON)
    with closing(lock):
        home.node = _key(home)
        if space := open_when_possible(home, signals, log):
            with closing(space.store):
                kind = Worker if settings.queues else ClusterDaemon
                kind(space, settings, lock, signals, log).run()


def _first_free_folder(cluster_home: Home, role: str) -> tuple[Home, DaemonLock]:
    """So one that is restarted finds the runners of the one before, and takes them over."""
    cluster_home.create()
    # Ids mean other runs in another database, so its nodes must not read the same journals.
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
    """It lasts as long as the folder and the boot, so copies of a machine do not share it."""
    path = os.path.join(home.state, "key")
    if not (os.path.exists(path) and os.path.getsize(path)):
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            file.write(os.urandom(8).hex())
    with open(path) as file:
        seed = f"{file.read()} {boot_identity()} {home.state!a}"
    return f"{sha256(seed.encode()).hexdigest()[:12]}-"


if __name__ == "__main__":
    sys.exit(main(_serve))
