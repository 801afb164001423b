"""Copying a worker's logs to the database, where they keep the same head and rolling tail."""

import os
import time
from contextlib import suppress
from itertools import islice

from cronwise.core.model.run import Claim
from cronwise.engine.collector import Collector
from cronwise.engine.workspace import Workspace
from cronwise.runner.logs import chunks_from, pieces

# Seconds.
_BETWEEN_LOOKS = 0.25
_BETWEEN_TIDYINGS = 10.0
_CHUNKS_A_LOOK = 4  # So a run that floods costs the database only 4 MB a second.


class LogShipper:
    def __init__(self, space: Workspace, collector: Collector) -> None:
        assert space.store.cluster
        self._home, self._logs, self._collector = space.home, space.store.cluster.logs, collector
        self._shipped: dict[int, int] = {}  # By run, up to where.
        self._spent: set[str] = set()
        self._tidy_at = 0.0
        self.look_at = 0.0

    def ship(self, ended_only: bool = False) -> None:
        """Call after the collector has read, and before it records: a result follows its log."""
        is_time = not ended_only and time.monotonic() >= self.look_at
        for claim in self._collector.claims:
            journal = self._collector.journals.get(claim.runner)
            ended = journal.ended.get(claim.id) if journal else None
            if ended is None and journal and journal.alive:
                if is_time:
                    self._ship(claim, _CHUNKS_A_LOOK)
            elif ended is None or ended.log_size:
                self._ship(claim, None)
        if is_time:
            self.look_at = time.monotonic() + _BETWEEN_LOOKS
            running = {claim.id for claim in self._collector.claims}
            self._shipped = {run: end for run, end in self._shipped.items() if run in running}

    def _ship(self, claim: Claim, most: int | None) -> None:
        folder, position = self._home.job_logs(claim.job_id), self._shipped.pop(claim.id, None)
        if position is None:  # An earlier start of ours, or a try that failed, may have sent some.
            position = self._logs.extent(claim.id)[0] if pieces(folder, [claim.id]) else 0
        before = position
        for start, chunk in islice(chunks_from(folder, claim.id, position), most):
            self._logs.add(claim.id, claim.runner, start, chunk)
            position = start + len(chunk)
        if most:  # What is shipped at the end may yet be rolled back.
            self._shipped[claim.id] = position
        if position > before and len(kept := pieces(folder, [claim.id])) > 1:
            with suppress(FileNotFoundError):
                head_end = kept[0][0] + os.path.getsize(kept[0][1])
                self._logs.drop_between(claim.id, head_end, kept[1][0])

    def tidy(self, at_once: bool = False) -> None:
        """Files go only when found spent twice, since the runner may still be mailing them."""
        if time.monotonic() < self._tidy_at and not at_once:
            return
        self._tidy_at = time.monotonic() + _BETWEEN_TIDYINGS
        in_hand = {str(each.id) for each in self._collector.in_hand()}
        spent = {
            os.path.join(folder, name)
            for folder, _, names in os.walk(self._home.logs)
            for name in names
            if name.partition(".")[0] not in in_hand
        }
        for path in spent if at_once else spent & self._spent:
            with suppress(OSError):
                os.unlink(path)
        self._spent = spent
        home, claims = self._home, self._collector.claims
        in_use = {home.task_logs, *(home.job_logs(claim.job_id) for claim in claims)}
        for folder in {os.path.join(home.logs, name) for name in os.listdir(home.logs)} - in_use:
            with suppress(OSError):  # Unless it is empty.
                os.rmdir(folder)
