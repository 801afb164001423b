"""From the due time until the job reads the clock.

All contenders live through the same minute, but no two are ever due within 250 ms.
"""

from collections import defaultdict
from functools import partial

from bench.figures import pooled, pooled_ratio
from bench.stage import Cronwise, Peer, set_up_in_time, sleep_until

MOST_DELAY = {50: 1.1, 99: 2}  # As a ratio, by percentile.
IDLE = 60
SLEEPERS = 8  # Of each kind, since one gives just one first run and one after idling a round.
EACH_SECOND, FIRST_RUN, AFTER_IDLING = "due each second", "the first run", f"after {IDLE} s idle"


def measure(stage, rounds):
    samples = defaultdict(lambda: [[] for _ in range(rounds)])
    for number in range(rounds):
        kinds = (Peer, Cronwise) if number % 2 else (Cronwise, Peer)
        begin, contenders = set_up_in_time(stage, partial(_set_up, stage, kinds), lead=15)
        sleep_until(begin + IDLE + SLEEPERS + 0.9)
        stage.close()
        for place, first, interval, works in contenders:
            stamps = place.stamps()[: len(works)]
            assert len(stamps) == len(works), f"{place.name} ran only {len(stamps)} times"
            for work, delay in zip(works, lateness(stamps, first, interval), strict=True):
                samples[work, place.name][number].append(delay)

    for work in (EACH_SECOND, AFTER_IDLING, FIRST_RUN):
        ours, theirs = (samples[work, kind.name] for kind in (Cronwise, Peer))
        for percent, target in MOST_DELAY.items():
            yield pooled(f"{work}, p{percent}: APScheduler", theirs, percent)
            yield pooled(f"{work}, p{percent}: cronwise", ours, percent)
            yield pooled_ratio("APScheduler", ours, theirs, percent, most=target)


def lateness(stamps, first, interval=1):
    """In milliseconds, of a job that is due every `interval` seconds."""
    delays = [(stamp - first - index * interval) * 1000 for index, stamp in enumerate(stamps)]
    assert min(delays) > 0, "a job ran before its time"
    return delays


def _set_up(stage, kinds, begin):
    contenders = []
    for kind, phase in zip(kinds, (0, 0.5), strict=True):
        plans = [(begin + phase, 1, [EACH_SECOND] * (IDLE + SLEEPERS))]
        for n in range(SLEEPERS):
            plans.append((begin + n + phase + 0.25, IDLE, [FIRST_RUN, AFTER_IDLING]))
        for first, interval, works in plans:
            place = stage.place(kind)
            place.schedule_every(interval, first)
            contenders.append((place, first, interval, works))
    return contenders
