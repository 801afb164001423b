"""`--echo`: copying each job's output to the daemon's own, for containers that log only that."""

from dataclasses import dataclass
from itertools import islice

from cronwise.core.model.run import Claim
from cronwise.daemon.event_log import EventLog
from cronwise.engine.workspace import Workspace
from cronwise.runner.logs import LogReader

_LONGEST_LINE = 16 * 1024


@dataclass
class _Followed:
    claim: Claim
    reader: LogReader
    partial: bytes = b""


class Echo:
    """Each pass reads only a little of each log, so heavy output does not delay any job."""

    def __init__(self, space: Workspace, log: EventLog) -> None:
        self._space, self._log = space, log
        self.following: dict[int, _Followed] = {}
        self.behind = False

    def copy(self, running: list[Claim]) -> None:
        for claim in running:
            if claim.id not in self.following:
                reader = LogReader.on_disk(self._space.home.job_logs(claim.job_id), claim.id)
                self.following[claim.id] = _Followed(claim, reader)
        still_running = {claim.id for claim in running}
        self.behind = False
        for run_id, followed in list(self.following.items()):
            ended = None if run_id in still_running else self._space.store.history.get(run_id)
            chunks = list(islice(followed.reader.read(ended.output_size if ended else 0), 2))
            lines = _complete_lines(followed, b"".join(chunks))
            self.behind |= len(chunks) == 2
            if run_id not in still_running and len(chunks) < 2:
                lines += [followed.partial] if followed.partial else []
                del self.following[run_id]
            self._log.show_output(self._space.clock(), followed.claim, lines)


def _complete_lines(followed: _Followed, data: bytes) -> list[bytes]:
    *lines, followed.partial = (followed.partial + data).split(b"\n")
    if len(followed.partial) > _LONGEST_LINE:
        lines, followed.partial = [*lines, followed.partial], b""
    return lines
