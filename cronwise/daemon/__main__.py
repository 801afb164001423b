"""The daemon's process. `cronwise daemon` execs into it, to free the CLI's memory."""

import sys
from contextlib import closing

from cronwise.daemon.event_log import EventLog
from cronwise.daemon.loop import EventLoop
from cronwise.daemon.maintenance import Maintenance
from cronwise.daemon.process import Process
from cronwise.daemon.scheduling import Scheduling
from cronwise.daemon.settings import Settings
from cronwise.daemon.standalone import Standalone
from cronwise.daemon.startup import main, open_when_possible
from cronwise.host.daemon_lock import DaemonLock
from cronwise.host.home import Home

# Checking a larger database would delay the start. Damage there is found when it is read.
_LARGEST_CHECKED = 16 * 2**20


def serve(settings: Settings, signals: int, log: EventLog) -> None:
    home = Home.locate()
    home.create()
    with closing(DaemonLock(home)) as lock:
        if space := open_when_possible(home, signals, log):
            with closing(space.store):
                space.store.check_integrity(_LARGEST_CHECKED)
                process = Process(space, settings, lock, log)
                work = Scheduling(process, Maintenance(space))
                EventLoop(process, signals, work, Standalone(process)).run()


if __name__ == "__main__":
    sys.exit(main(serve))
