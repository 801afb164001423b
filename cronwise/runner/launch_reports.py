"""What a launcher has told the runner so far."""

import marshal
import os
import time
from typing import Any


class LaunchReports:
    def __init__(self, pipe: int) -> None:
        self.pipe = pipe
        self._partial = b""
        self.is_over = False  # The launcher has become the job, or has exited.
        self.step: str | None = None  # What it is doing, in words.
        self.needs: str | None = None  # The option of that step, if a task can do without it.
        self.step_since = time.monotonic()
        self.account: tuple[dict[str, Any], bytes, str | None] | None = None
        self.secrets: list[bytes] = []
        self.not_limited: list[str] = []
        self.error: str | None = None

    def read(self) -> None:
        """Takes in all that has been reported. The launcher reports before the job prints."""
        while not self.is_over:
            try:
                data = os.read(self.pipe, 65536)
            except BlockingIOError:
                return
            self.is_over = not data
            *lines, self._partial = (self._partial + data).split(b"\n")
            for line in lines:
                self._take(*marshal.loads(bytes.fromhex(line.decode())))

    def _take(self, kind: str, value: Any) -> None:
        match kind:
            case "step":
                (self.step, self.needs), self.step_since = value, time.monotonic()
            case "account":
                self.account = value
            case "secret":
                self.secrets.append(value)
            case "not_limited":
                self.not_limited.append(value)
            case "error":
                self.error = value
