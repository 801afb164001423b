"""Starting the process of a daemon, or of a cluster's worker."""

import json
import os
import select
import signal
import sys
from collections.abc import Callable

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable
from cronwise.daemon.drain import STOP_SIGNALS
from cronwise.daemon.event_log import EventLog
from cronwise.daemon.settings import Settings
from cronwise.engine.workspace import Workspace
from cronwise.host import fifo
from cronwise.host.home import HOME_VARIABLE, Home
from cronwise.host.home_owner import other_owner
from cronwise.host.signals import signal_pipe
from cronwise.host.spare_room import release_spare_room
from cronwise.host.system_clock import wall_clock
from cronwise.store.db.database import DiskFull, StoreLocked, StoreUnavailable

# Short, because the loop can do nothing else while it waits for the database.
_BUSY_TIMEOUT = 1.0
_RETRY_INTERVAL = 0.25


Serve = Callable[[Settings, int, EventLog], None]  # The int is the pipe that signals arrive on.


def main(serve: Serve) -> int:
    _fill_standard_descriptors()
    signals = signal_pipe([*STOP_SIGNALS, signal.SIGHUP, signal.SIGCHLD])
    settings = Settings(**json.loads(sys.argv[1]))
    log = EventLog(settings.role, as_json=settings.log_format == "json")
    try:
        if folder := os.environ.get(HOME_VARIABLE):
            os.environ[HOME_VARIABLE] = Home.under(folder).data  # It may be relative.
        _act_as_home_owner(settings)
        os.chdir("/")
        try:
            serve(settings, signals, log)
        finally:
            log.flush(timeout=1.0)
    except (CronwiseError, OSError) as error:
        print(f"cronwise: {printable(str(error))}", file=sys.stderr)
        return error.exit_code if isinstance(error, CronwiseError) else 1
    return 0


def open_when_possible(home: Home, signals: int, log: EventLog) -> Workspace | None:
    """Wait for the database, since nobody may be there to restart us. A signal returns None."""
    while True:
        try:
            return Workspace.open(home, _BUSY_TIMEOUT)
        except StoreUnavailable as error:
            if not (home.url or isinstance(error, DiskFull | StoreLocked)):
                raise
            if isinstance(error, DiskFull):
                release_spare_room(home)
            log.report_outage(wall_clock(), error)
            log.flush()
        select.select([signals], [], [], _RETRY_INTERVAL)
        if not STOP_SIGNALS.isdisjoint(fifo.read_available(signals)):
            return None


def _act_as_home_owner(settings: Settings) -> None:
    if owner := other_owner():
        from cronwise.host.acting_as_owner import (
            become,
            give_up_root,
            require_readable_installation,
        )

        become(owner)
        require_readable_installation()
        if settings.load is None:  # That file may be root's, and is read again on HUP.
            give_up_root()


def _fill_standard_descriptors() -> None:
    """If stdout was closed, the log would be written to the next file that is opened."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
