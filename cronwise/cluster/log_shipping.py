"""Copying a worker's logs to the database, where they keep the same head and rolling tail."""

import os
import time
from contextlib import suppress
from itertools import islice

from cronwise.core.model.run import Claim
from cronwise.engine.collector import Collector
from cronwise.engine.workspace import Workspace
from cronwise.runner.log_times import Mark, pack_marks
from cronwise.runner.logs import chunks_from, pieces

# Seconds.
_SHIP_INTERVAL = 0.25
_DELETE_INTERVAL = 10.0
_CHUNKS_PER_INTERVAL = 4  # Limits each running job to 4 MB a second.


class LogShipper:
    def __init__(self, space: Workspace, collector: Collector) -> None:
        assert space.store.cluster
        self._home, self._logs, self._collector = space.home, space.store.cluster.logs, collector
        self._store = space.store
        self._shipped: dict[int, int] = {}  # How far each run's log has been copied.
        self._unused: set[str] = set()
        self._delete_at = 0.0
        self.due_at = 0.0

    def ship(self) -> None:
        """Call between the collector's `read` and `record`, so logs are stored before results."""
        is_due = time.monotonic() >= self.due_at
        for claim in self._collector.claims:
            journal = self._collector.journals.get(claim.runner)
            ended = journal.ended.get(claim.id) if journal else None
            if ended is None and journal and journal.alive:
                if is_due:
                    self._ship(claim, _CHUNKS_PER_INTERVAL)
            elif ended is None or ended.log_size:
                self._ship(claim, None)
        if is_due:
            self.due_at = time.monotonic() + _SHIP_INTERVAL
            running = {claim.id for claim in self._collector.claims}
            self._shipped = {run: end for run, end in self._shipped.items() if run in running}

    def _ship(self, claim: Claim, limit: int | None) -> None:
        folder, position = self._home.job_logs(claim.job_id), self._shipped.pop(claim.id, None)
        if position is None:  # An earlier start or a failed try may have copied a part.
            position = self._logs.extent(claim.id)[0] if pieces(folder, [claim.id]) else 0
        before = position
        for chunk in islice(chunks_from(folder, claim.id, position, timed=True), limit):
            times = pack_marks(Mark(offset, at + self._store.skew) for offset, at in chunk.marks)
            self._logs.add(claim.id, claim.runner, chunk.offset, chunk.data, times)
            position = chunk.offset + len(chunk.data)
        self._shipped[claim.id] = position
        if position > before and len(kept := pieces(folder, [claim.id])) > 1:
            with suppress(FileNotFoundError):
                head_end = kept[0][0] + os.path.getsize(kept[0][1])
                self._logs.drop_between(claim.id, head_end, kept[1][0])

    def delete_shipped_files(self, immediately: bool = False) -> None:
        """A file must be found unused twice, because the runner may still be mailing it."""
        if time.monotonic() < self._delete_at and not immediately:
            return
        self._delete_at = time.monotonic() + _DELETE_INTERVAL
        unfinished = {str(each.id) for each in self._collector.in_hand()}
        unused = {
            os.path.join(folder, name)
            for folder, _, names in os.walk(self._home.logs)
            for name in names
            if name.partition(".")[0] not in unfinished
        }
        for path in unused if immediately else unused & self._unused:
            with suppress(OSError):
                os.unlink(path)
        self._unused = unused
        home, claims = self._home, self._collector.claims
        in_use = {home.task_logs, *(home.job_logs(claim.job_id) for claim in claims)}
        for folder in {os.path.join(home.logs, name) for name in os.listdir(home.logs)} - in_use:
            with suppress(OSError):  # This removes only an empty folder.
                os.rmdir(folder)
