"""Sharing out the checks of `--when`, so that one job whose checks hang cannot stop the others'."""

from collections import Counter
from typing import NamedTuple

SHARED_CHECKS = 16  # While this many run, a job that has one running starts no more.
MOST_CHECKS = 128


class CheckLimit(NamedTuple):
    """Whose checks must wait until another check ends."""

    is_for_all: bool = False
    job_ids: frozenset[int] = frozenset()

    @classmethod
    def given(cls, running_by_job: Counter[int]) -> "CheckLimit":
        running = running_by_job.total()
        return cls(
            running >= MOST_CHECKS, frozenset(running_by_job if running >= SHARED_CHECKS else ())
        )

    def applies_to(self, job_id: int) -> bool:
        return self.is_for_all or job_id in self.job_ids
