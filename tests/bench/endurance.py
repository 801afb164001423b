"""100,000 runs in one daemon, once, with `keep_runs = 200`.

Pruning begins after the first fifth, when each job has its 200 runs.
"""

import time
from datetime import datetime

from bench import probes
from bench.figures import Figure, of_rounds, percentile, ratio
from bench.lateness import MOST_DELAY
from bench.stage import Cronwise, iso

RUNS, JOBS, INTERVAL = 100_000, 100, 0.25
JOB = "date +$CRONWISE_SCHEDULED_AT,%s%N >> stamps; echo output"
_BYTES_A_STAMP = len("2027-01-04T09:00:00.250Z,1799053200250000000\n")


def measure(stage, rounds):
    cronwise = stage.place(Cronwise)
    cronwise.configure("keep_runs = 200")
    daemon, begin = cronwise.serve(), int(time.time()) + 2
    starts = [iso(begin + (number + 0.5) * INTERVAL / JOBS) for number in range(JOBS)]
    cronwise.apply([{"every": INTERVAL, "start": start} for start in starts], JOB)
    stamps = cronwise.folder / "stamps"
    stamps.touch()
    samples = []
    while (done := stamps.stat().st_size / _BYTES_A_STAMP / RUNS) < 1:
        assert daemon.poll() is None, daemon.log[-500:]
        samples.append((done, _use(cronwise, daemon)))
        time.sleep(5)
    daemon.stop()

    for label, unit in samples[0][1]:
        early, late = (
            of_rounds(
                f"{label}, in the {which} quarter",
                [use[label, unit] for done, use in samples if low <= done < low + 0.25],
                unit,
            )
            for which, low in (("second", 0.25), ("last", 0.75))
        )
        yield late
        yield ratio("the second quarter", late.value, early.value, most=1.1)

    delays = [_delay(*line.split(",")) for line in cronwise.lines("stamps")]
    for percent in (50, 99):
        before, during = (
            percentile(part, percent) for part in (delays[: RUNS // 5], delays[RUNS // 4 :])
        )
        yield Figure(f"lateness while pruning, p{percent}", during, "ms")
        yield ratio("before pruning began", during, before, most=MOST_DELAY[percent])


def _use(cronwise, daemon):
    pids, home = [daemon.pid, *cronwise.runners()], cronwise.home
    return {
        ("resident memory", "MB"): probes.memory(pids),
        ("the daemon's descriptors", ""): probes.descriptors([daemon.pid]),
        ("database", "MB"): probes.disk_use(home.glob("cronwise.db*")),
        ("logs", "MB"): probes.disk_use(home.glob("logs/*/*")),
    }


def _delay(slot, stamp):
    return int(stamp) / 1e6 - datetime.fromisoformat(slot).timestamp() * 1000
