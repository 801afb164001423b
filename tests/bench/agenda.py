"""A week's agenda for 1,000 jobs of every kind, and `next` for an old and a new rule."""

import time

from bench.figures import of_rounds, paired_ratio
from bench.stage import Cronwise

JOBS = 1000
_TIMES = 3


def measure(stage, rounds):
    place = stage.place(Cronwise)
    place.apply([mixed_job(number) for number in range(JOBS)])

    def once(*arguments, status=0):
        began = time.monotonic()
        place(*arguments, status=status)
        return time.monotonic() - began

    times = range(_TIMES * rounds)
    for flags in ([], ["--week"], ["--json"]):
        label = " ".join([f"{JOBS:,} jobs: agenda", *flags])
        yield of_rounds(label, [once("agenda", *flags) for _ in times], "s", most=2)
    rule = ("next", "--rrule", "FREQ=MINUTELY;INTERVAL=7", "--start")
    old, new = zip(*((once(*rule, "3650d ago"), once(*rule, "1d ago")) for _ in times), strict=True)
    yield of_rounds("next of a ten-year-old rule", old, "s")
    yield paired_ratio("a new one", old, new, most=1.2)
    never = ("next", "--rrule", "FREQ=SECONDLY;INTERVAL=2;BYSECOND=1", "--start", "2027-01-01")
    refusals = [once(*never, status=2) for _ in times]
    yield of_rounds("refusing a rule that never matches", refusals, "s", most=2)


def mixed_job(number):
    """No two share a schedule, since those that do are expanded only once."""
    minute, hour = number // 10 % 60, number // 10 % 24
    daily = f"{minute} {hour} * * *"
    return {"duration": "5m", "resource": f"db-{number % 7}"} | [
        {"cron": daily},
        {"cron": daily, "tz": "America/New_York"},
        {"cron": daily, "workdays": "DE-BE", "roll": "next"},
        {"cron": f"{minute} {hour % 6}-23/6 * * *", "jitter": "10m"},
        {"cron": f"{number // 600 % 60} {minute} * * * * *"},
        {"rrule": f"FREQ=WEEKLY;BYDAY=MO,TH;BYHOUR={hour};BYMINUTE={minute}"},
        {"rrule": f"FREQ=DAILY;BYHOUR={hour};BYMINUTE={minute}", "start": "2016-01-01"},
        {"every": f"{number + 10}m"},
        {"every": f"{number // 10 + 1}s"},
        {"after": f"job-{number - 9}"},
    ][number % 10]
