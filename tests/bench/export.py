"""Exporting 1,000 jobs of every kind as an ICS calendar."""

import time

from bench.agenda import JOBS, mixed_job
from bench.figures import of_rounds
from bench.stage import Cronwise


def measure(stage, rounds):
    place = stage.place(Cronwise)
    place.apply([mixed_job(number) for number in range(JOBS)])

    def seconds():
        began = time.monotonic()
        place("export", "--format", "ics")
        return time.monotonic() - began

    seconds()  # To warm the caches.
    took = [seconds() for _ in range(rounds)]
    yield of_rounds(f"{JOBS:,} jobs: export --format ics", took, "s", most=3)
