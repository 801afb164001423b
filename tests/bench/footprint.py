"""What a daemon and its runner cost while nothing is due."""

import time
from collections import defaultdict

from bench import probes
from bench.figures import of_rounds
from bench.population import with_idle_jobs
from bench.stage import JOB
from support.waiting import wait_for

MOST_MEMORY = {10: 35, 100_000: 45}


def measure(stage, rounds):
    homes = {count: with_idle_jobs(stage, count) for count in MOST_MEMORY}
    samples = defaultdict(list)
    for _ in range(rounds):
        daemons = []
        for count, cronwise in homes.items():
            daemon, delay = _launch(cronwise)
            daemons.append(daemon)
            samples[count, "launch"].append(delay)
            _wait_until_idle(cronwise)
        before = {count: probes.cpu_time(each.processes()) for count, each in homes.items()}
        time.sleep(60)
        for count, cronwise in homes.items():
            samples[count, "cpu"].append(probes.cpu_time(cronwise.processes()) - before[count])
            samples[count, "memory"].append(probes.memory(cronwise.processes()))
        for daemon in daemons:
            daemon.stop()

    for count, most_memory in MOST_MEMORY.items():
        memory, launch, cpu = (samples[count, key] for key in ("memory", "launch", "cpu"))
        yield of_rounds(f"{count:,} jobs: resident memory", memory, "MB", most=most_memory)
        yield of_rounds(f"{count:,} jobs: launch until a due job runs", launch, "s", most=1)
        yield of_rounds(f"{count:,} jobs: CPU time a minute", cpu, "ms", most=20)


def _launch(cronwise):
    cronwise("add", "overdue", "--in", "1ms", JOB)
    runs, began = len(cronwise.stamps()), time.time()
    daemon = cronwise.daemon(ready=False)
    return daemon, cronwise.wait_for_stamps(runs + 1, deadline=60)[runs] - began


def _wait_until_idle(cronwise):
    """Past the sweep of history that follows a start and a run."""

    def idle():
        before = probes.cpu_time(cronwise.processes())
        time.sleep(2)
        return probes.cpu_time(cronwise.processes()) - before < 5

    wait_for(idle, "the daemon to fall idle", deadline=120)
