"""A wall clock that a test can step under running processes, through libfaketime."""

import subprocess
import time

from support.waiting import need


class FakeClock:
    def __init__(self, folder):
        self._file = folder / "clock"
        self.offset = 0
        self.step(0)
        library = subprocess.check_output([need("faketime"), "now", "printenv", "LD_PRELOAD"])
        self.env = {
            "LD_PRELOAD": library.decode().strip(),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }

    def now(self):
        """In milliseconds."""
        return time.time_ns() // 1_000_000 + self.offset * 1000

    def step(self, seconds):
        self.offset += seconds
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{self.offset:+}")
        draft.rename(self._file)
