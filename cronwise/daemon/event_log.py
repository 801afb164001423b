"""The daemon's own output: one line for each event, whoever wrote the event."""

import json
import os
import select
import time

from cronwise.core.model.events import Event
from cronwise.core.model.run import Claim
from cronwise.core.text import printable, without_colours
from cronwise.store.store import Store

STDOUT = 1
_BATCH = 500
_MOST_UNWRITTEN = 4 * 2**20


class EventLog:
    """It never blocks: a reader that has stopped reading must not stop the jobs."""

    def __init__(self, as_json: bool, who: str = "daemon") -> None:
        self._as_json, self._who = as_json, who
        self._shown = 0
        self.trouble: str | None = None
        self.trouble_since = 0
        self._dropped = 0
        self.unwritten = bytearray()
        self.behind = False

    @property
    def in_trouble(self) -> bool:
        return self.trouble is not None

    def skip_old_events(self, store: Store) -> None:
        self._shown = store.events.latest_id()

    def show_new_events(self, store: Store) -> bool:
        """Says whether there were any."""
        events = store.events.after(self._shown, _BATCH)
        for event_id, event in events:
            self._shown = event_id
            self.show(event)
        self.behind = len(events) == _BATCH
        return bool(events)

    def say(self, now: int, kind: str, reason: str) -> None:
        """For what cannot be stored, such as that nothing can be stored."""
        self.show(Event(now, kind, None, None, None, {"reason": reason}))

    def report_trouble(self, now: int, error: Exception | None) -> None:
        """Says when trouble begins, changes and ends, however often it is met meanwhile."""
        trouble = None if error is None else printable(str(error)).rstrip(".")
        if trouble != self.trouble:
            self.trouble_since = self.trouble_since if self.trouble else now
            self.trouble = trouble
            if trouble is None:
                self.say(now, f"{self._who}.recovered", "it can store and start runs again")
            else:
                meanwhile = "Nothing is lost meanwhile."
                meanwhile = meanwhile if self._who == "daemon" else "Runs go on within their lease."
                self.say(now, f"{self._who}.waiting", f"{trouble}. {meanwhile}")

    def show(self, event: Event) -> None:
        if self._dropped and not self.unwritten:
            dropped, self._dropped = self._dropped, 0
            self.say(
                event.at, f"{self._who}.log_dropped", f"{dropped:,} lines that no one was reading"
            )
        if self._as_json:
            line = json.dumps(event.to_json())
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
        if self._dropped or len(self.unwritten) > _MOST_UNWRITTEN:
            self._dropped += 1
        else:
            self.unwritten += line.encode() + b"\n"

    def flush(self, patience: float = 0) -> None:
        try:
            while self.unwritten and select.select([], [STDOUT], [], patience)[1]:
                del self.unwritten[: os.write(STDOUT, self.unwritten[: select.PIPE_BUF])]
        except BlockingIOError:
            pass
        except OSError:
            self.unwritten.clear()  # The reader has gone, or its disk is full.
