"""The daemon's process. `cronwise daemon` execs into it, to shed the memory of the CLI."""

import sys
from contextlib import closing

from cronwise.daemon.event_log import EventLog
from cronwise.daemon.loop import Daemon
from cronwise.daemon.settings import Settings
from cronwise.daemon.startup import main, open_when_possible
from cronwise.host.daemon_lock import DaemonLock
from cronwise.host.home import Home

# A full check of anything larger would delay the start. Damage there is met as it is read.
_LARGEST_CHECKED = 16 * 2**20


def serve(settings: Settings, signals: int, log: EventLog) -> None:
    home = Home.locate()
    home.create()
    with closing(DaemonLock(home)) as lock:
        if space := open_when_possible(home, signals, log):
            with closing(space.store):
                space.store.check_integrity(_LARGEST_CHECKED)
                Daemon(space, settings, lock, signals, log).run()


if __name__ == "__main__":
    sys.exit(main(serve))
