"""How long commands take, from their launch to their exit, beside a running daemon."""

import itertools
import os
import subprocess
import sys
import time
from collections import defaultdict

from bench.figures import of_rounds, paired_ratio
from bench.population import invent_history, with_idle_jobs
from support.product import PROGRAM

CALLS_A_ROUND = 7

AT_ANY_SIZE = {
    "add": ["add", "extra", "--replace", "--cron", "0 2 29 2 *", "true"],
    "show": ["show", "job-0"],
    "status": ["status"],
    "runs": ["runs"],
    "logs": ["logs", "job-0"],
    "completion": ["__words", "jobs", "job-9"],
}


def measure(stage, rounds):
    small, medium = with_idle_jobs(stage, 10), with_idle_jobs(stage, 10_000)
    large = with_idle_jobs(stage, 100_000)
    for cronwise in (small, medium, large):
        invent_history(cronwise, each=10)
        cronwise.serve()
        cronwise("run", "job-0", "--wait")  # So that its latest run has a log.
    os.sync()

    calls = {
        "python": (small, [sys.executable, "-c", "pass"]),
        "typer": (small, [sys.executable, "-c", "import typer"]),
        "list": (small, [PROGRAM, "list"]),
        "list --json": (small, [PROGRAM, "list", "--json"]),
    }
    for name, arguments in AT_ANY_SIZE.items():
        calls[name] = (small, [PROGRAM, *arguments])
        calls[name, "large"] = (large, [PROGRAM, *arguments])
    took = _samples(calls, rounds * CALLS_A_ROUND)

    yield of_rounds('python -c "import typer"', took["typer"], "ms")
    for name in ("list", "list --json", "status", "logs", "add"):
        yield of_rounds(f"{name}, with 10 jobs", took[name], "ms")
        yield paired_ratio("importing typer", took[name], took["typer"], most=1.5)
    for name in ("add", "show", "status", "runs", "logs"):
        yield of_rounds(f"{name}, with 100,000 jobs and 1,000,000 runs", took[name, "large"], "ms")
        yield paired_ratio("10 jobs", took[name, "large"], took[name], most=1.3)
    yield of_rounds("python -c pass", took["python"], "ms")
    for jobs, key in ((10, "completion"), (100_000, ("completion", "large"))):
        yield of_rounds(f"completing a name among {jobs:,}", took[key], "ms")
        yield paired_ratio("python -c pass", took[key], took["python"], most=4)

    lists = {name: (medium, [PROGRAM, *name.split()]) for name in ("list", "list --json")}
    for name, lengths in _samples(lists, rounds).items():
        seconds = [length / 1000 for length in lengths]
        yield of_rounds(f"{name}, of 10,000 jobs with 10 runs each", seconds, "s", most=2)


def _samples(calls, times):
    """In milliseconds, after one call of each to warm the caches."""
    samples = defaultdict(list)
    for _, (key, (place, command)) in itertools.product(range(times + 1), calls.items()):
        began = time.perf_counter()
        place.run_program(*command, stdout=subprocess.DEVNULL)
        samples[key].append((time.perf_counter() - began) * 1000)
    return {key: each[1:] for key, each in samples.items()}
