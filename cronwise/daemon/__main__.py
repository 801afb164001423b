"""The daemon's process. `cronwise daemon` execs into it, to shed the memory of the CLI."""

import json
import os
import signal
import sys
from contextlib import closing

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable
from cronwise.daemon.loop import Daemon
from cronwise.daemon.settings import Settings
from cronwise.host.home import HOME_VARIABLE, Home
from cronwise.host.presence import Presence
from cronwise.host.signals import signal_pipe
from cronwise.operations.workspace import Workspace

# Short, because the loop can do nothing else while it waits for the database.
_BUSY_TIMEOUT = 1.0
# A full check of anything larger would delay the start. Damage there is met as it is read.
_LARGEST_CHECKED = 16 * 2**20


def main() -> int:
    signals = signal_pipe([signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD])
    settings = Settings(**json.loads(sys.argv[1]))
    try:
        home = Home.locate()
        if os.environ.get(HOME_VARIABLE):
            os.environ[HOME_VARIABLE] = home.data  # Absolute, for jobs that call cronwise.
        os.chdir("/")
        home.create()
        with closing(Presence(home)) as presence:
            space = Workspace.open(home, _BUSY_TIMEOUT)
            with closing(space.store):
                space.store.check_integrity(_LARGEST_CHECKED)
                Daemon(space, settings, presence, signals).run()
    except (CronwiseError, OSError) as error:
        print(f"cronwise: {printable(str(error))}", file=sys.stderr)
        return error.exit_code if isinstance(error, CronwiseError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
