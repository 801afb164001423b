"""A flow's page, with a grid of 50 jobs by 30 days."""

import time

from bench.figures import Figure, of_rounds
from bench.probes import cpu_time_of_all_threads
from bench.stage import Cronwise
from support.web import Server

JOBS, DAYS = 50, 30
_PAGE, _TIMES = "/flows?job=job-0", 10


def measure(stage, rounds):
    place = stage.place(Cronwise)
    followers = [{"after": f"job-{number // 3}"} for number in range(1, JOBS)]
    place.apply([{"cron": "0 0 * * *", "tz": "UTC"}, *followers], command="true")
    place.serve()
    days = ("--from", "2026-01-01", "--to", f"2026-01-{DAYS}")
    place("backfill", "job-0", *days, "--downstream", "--parallel", "5", "--wait")
    server = Server(place)
    client = server.client(server.token())
    client.base_url = server.url

    cells = client.get(_PAGE).text.count('class="mark succeeded" href="/runs/')
    yield Figure("cells that lead to a run", cells, least=JOBS * DAYS)
    cpu_before, times = cpu_time_of_all_threads(server.process.pid), []
    for _ in range(_TIMES * rounds):
        began = time.monotonic()
        client.get(_PAGE).raise_for_status()
        times.append(1000 * (time.monotonic() - began))
    cpu = cpu_time_of_all_threads(server.process.pid) - cpu_before
    yield of_rounds(f"{JOBS} jobs by {DAYS} days", times, "ms", most=500)
    yield Figure("  the server's CPU time", 1000 * cpu / len(times), "ms")
