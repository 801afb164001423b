"""Chains and fan-ins of two sizes, and a burst beside 10,000 runs that wait for one resource."""

import time
from collections import defaultdict

from bench.figures import of_rounds, paired_ratio
from bench.stage import Cronwise, set_up_in_time, sleep_until

SMALL, LARGE, WAITING = 250, 1000, 10_000


def measure(stage, rounds):
    times = defaultdict(list)
    for _ in range(rounds):
        for shape in (chain, fan_in):
            for size in (SMALL, LARGE):
                times[shape, size].append(_time_a_job(stage, shape, size, size))
        for waiting in (0, WAITING):
            times[beside, waiting].append(_time_a_job(stage, beside, waiting, LARGE))

    for shape, label in ((chain, "chain"), (fan_in, "fan-in")):
        small, large = times[shape, SMALL], times[shape, LARGE]
        yield of_rounds(f"a {label} of {LARGE:,}: time a job", large, "ms")
        yield paired_ratio(f"one of {SMALL}", large, small, most=1.3)
    alone, crowded = times[beside, 0], times[beside, WAITING]
    yield of_rounds(f"{LARGE:,} jobs beside {WAITING:,} waiting: time a job", crowded, "ms")
    yield paired_ratio("none waiting", crowded, alone, most=1.2)


def chain(size, root):
    return [root, *({"after": f"job-{number}"} for number in range(size - 1))]


def fan_in(size, root):
    middle = [f"job-{number}" for number in range(1, size - 1)]
    return [root, *[{"after": "job-0"}] * len(middle), {"after": middle}]


def beside(waiting, root):
    """Those that wait are queued as the daemon starts, and are idle long before the others."""
    holder = {"in": "1s", "resource": "db", "command": "sleep 600"}
    return [holder] * (1 + waiting) + [root] * LARGE


def _time_a_job(stage, shape, size, runs):
    def set_up(due):
        place = stage.place(Cronwise)
        place.apply(shape(size, {"cron": time.strftime("%S %M %H * * * *", time.gmtime(due))}))
        place.serve()
        return place

    due, place = set_up_in_time(stage, set_up, lead=3 + size / 1000)
    sleep_until(due)
    stamps = place.wait_for_stamps(runs, deadline=120)
    stage.close()
    assert len(stamps) == runs
    return 1000 * (max(stamps) - due) / runs
