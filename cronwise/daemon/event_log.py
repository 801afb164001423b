"""The output of a daemon or worker, which is one line for each event."""

import json
import os
import select
import time

from cronwise.core.errors import CronwiseError
from cronwise.core.model.events import Event
from cronwise.core.model.run import Claim
from cronwise.core.text import printable, without_colours
from cronwise.daemon.role import Role
from cronwise.store.store import Store

STDOUT = 1
_BATCH = 500
_BUFFER_LIMIT = 4 * 2**20


class EventLog:
    """It never blocks: a reader that has stopped reading must not stop the jobs."""

    def __init__(self, role: Role, as_json: bool) -> None:
        self._role, self._as_json = role, as_json
        self._is_journal = _is_journal(STDOUT)  # The journal adds its own timestamps.
        self._shown = 0
        self.outage: str | None = None  # The error that stops the process from working.
        self.outage_since = 0
        self._dropped = 0
        self.unwritten = bytearray()
        self.behind = False  # More stored events are waiting to be shown.

    @property
    def in_outage(self) -> bool:
        return self.outage is not None

    def skip_old_events(self, store: Store) -> None:
        self._shown = store.events.latest_id()

    def show_new_events(self, store: Store) -> bool:
        """Returns whether there were any."""
        events = store.events.after(self._shown, _BATCH)
        for event_id, event in events:
            self._shown = event_id
            self.show(event)
        self.behind = len(events) == _BATCH
        return bool(events)

    def say(self, now: int, kind: str, reason: str) -> None:
        """Print an event that is not stored, such as one about the database being unavailable."""
        self.show(Event(now, kind, None, None, None, {"reason": reason}))

    def report_outage(self, now: int, error: Exception | None) -> None:
        """Print one line when an outage begins, changes or ends. Pass None after a success."""
        cause = error.message if isinstance(error, CronwiseError) else error
        outage = None if error is None else printable(str(cause)).rstrip(".")
        if outage != self.outage:
            self.outage_since = self.outage_since if self.outage else now
            self.outage = outage
            if outage is None:
                self.say(now, f"{self._role.name}.recovered", "it can store and start runs again")
            else:
                with_fix = printable(str(error)).rstrip(".")
                self.say(now, f"{self._role.name}.waiting", f"{with_fix}. {self._role.outage_note}")

    def show(self, event: Event) -> None:
        if self._dropped and not self.unwritten:
            dropped, self._dropped = self._dropped, 0
            self.say(
                event.at,
                f"{self._role.name}.log_dropped",
                f"{dropped:,} lines that no one was reading",
            )
        if self._as_json:
            line = json.dumps(event.to_json())
        elif self._is_journal:
            line = printable(event.sentence())
        else:
            when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event.at // 1000))
            line = f"{when} {printable(event.sentence())}"
        self._add(line)

    def show_output(self, now: int, run: Claim, lines: list[bytes]) -> None:
        for line in lines:
            text = line.removesuffix(b"\r").decode(errors="backslashreplace")
            if self._as_json:
                self.show(Event(now, "run.output", run.job_id, run.job, run.id, {"line": text}))
            else:
                self._add(f"[{run.job}] {printable(without_colours(text).expandtabs())}")

    def _add(self, line: str) -> None:
        if self._dropped or len(self.unwritten) > _BUFFER_LIMIT:
            self._dropped += 1
        else:
            self.unwritten += line.encode() + b"\n"

    def flush(self, timeout: float = 0) -> None:
        try:
            while self.unwritten and select.select([], [STDOUT], [], timeout)[1]:
                del self.unwritten[: os.write(STDOUT, self.unwritten[: select.PIPE_BUF])]
        except BlockingIOError:
            pass
        except OSError:
            self.unwritten.clear()  # The reader has gone, or its disk is full.


def _is_journal(descriptor: int) -> bool:
    """The variable alone does not tell, since a process may inherit it with another output."""
    status = os.fstat(descriptor)
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"
