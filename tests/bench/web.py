"""The dashboard's pages with 10,000 jobs, beside the same with 100."""

import time

from bench.agenda import mixed_job
from bench.figures import of_rounds, paired_ratio
from bench.population import invent_history
from bench.stage import Cronwise
from support.web import Server

PAGES = (
    "/",
    "/jobs",
    "/jobs?search=JOB-9",
    "/jobs/job-9",
    "/runs",
    "/flows",
    "/week",
    "/week/day",
    "/dead",
    "/events",
    "/new",
)
_TIMES = 5


def measure(stage, rounds):
    few, many = (_served(stage, count) for count in (100, 10_000))
    with few as small, many as large:
        for page in PAGES:
            pairs = [[_seconds(c, page) for c in (small, large)] for _ in range(_TIMES * rounds)]
            yardsticks, took = zip(*pairs, strict=True)
            yield of_rounds(f"10,000 jobs: {page}", [1000 * each for each in took], "ms", most=500)
            yield paired_ratio("100 jobs", took, yardsticks)
        for whole in ("/metrics", "/api/v1/jobs", "/api/v1/agenda"):
            took = [_seconds(large, whole) for _ in range(rounds)]
            yield of_rounds(f"10,000 jobs, all at once: {whole}", took, "s")


def _served(stage, count):
    place = stage.place(Cronwise)
    place.apply([mixed_job(number) for number in range(count)])
    invent_history(place, each=10)
    server = Server(place)
    client = server.client(server.token())
    client.base_url, client.timeout = server.url, 600
    return client


def _seconds(client, path):
    began = time.monotonic()
    client.get(path).raise_for_status()
    return time.monotonic() - began
