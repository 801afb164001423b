"""Many jobs due at one instant, on 8 workers, until the last one reads the clock."""

import time
from collections import defaultdict

from bench.figures import Figure, of_rounds, paired_ratio
from bench.stage import JOB, WORKERS, Cronwise, Peer, Place, set_up_in_time, sleep_until
from support.waiting import wait_for

FEW, MANY = 1000, 10_000
LEAST_ROUNDS = 7  # A burst lasts about a second, so one round says little.


def measure(stage, rounds):
    rates, unaccounted = defaultdict(list), 0
    for _ in range(max(rounds, LEAST_ROUNDS)):
        rates["xargs"].append(_xargs(stage))
        for kind, count, lead in ((Cronwise, FEW, 4), (Peer, FEW, 7), (Cronwise, MANY, 7)):
            rate, place = burst(stage, kind, count, lead)
            rates[kind, count].append(rate)
            if kind is Cronwise:
                unaccounted += _unaccounted(place, count)
            stage.close()

    limit, peer, few, many = (
        rates[key] for key in ("xargs", (Peer, FEW), (Cronwise, FEW), (Cronwise, MANY))
    )
    yield of_rounds(f"{FEW:,} jobs: xargs -P{WORKERS}", limit, "runs/s")
    yield of_rounds(f"{FEW:,} jobs: APScheduler", peer, "runs/s")
    yield of_rounds(f"{FEW:,} jobs: cronwise", few, "runs/s")
    yield paired_ratio("xargs", few, limit, least=0.8)
    yield paired_ratio("APScheduler", few, peer)
    yield of_rounds(f"{MANY:,} jobs: cronwise", many, "runs/s")
    yield paired_ratio(f"{FEW:,} jobs", many, few, least=0.9)
    yield Figure("runs lost, doubled or not on record", unaccounted, most=0)


def burst(stage, kind, count, lead):
    def set_up(due):
        place = stage.place(kind)
        place.schedule_daily(count, due)
        return place

    due, place = set_up_in_time(stage, set_up, lead)
    sleep_until(due)
    stamps = place.wait_for_stamps(count, deadline=count / 20)
    return len(stamps) / (max(stamps) - due), place


def _xargs(stage):
    place, began = stage.place(Place), time.time()
    place.run_program("xargs", f"-P{WORKERS}", "-n1", "/bin/sh", "-c", JOB, input=b"sh\n" * FEW)
    return FEW / (max(place.stamps()) - began)


def _unaccounted(cronwise, count):
    wait_for(lambda: not cronwise.json("status")["running"], "the last runs to end")
    runs = cronwise.runs()
    succeeded = {run["job"] for run in runs if run["status"] == "succeeded"}
    return sum(abs(len(each) - count) for each in (cronwise.stamps(), runs, succeeded))
