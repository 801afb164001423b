"""`make bench`: cronwise and its yardsticks, in turn, with medians and ratios."""

import argparse
import os
import platform
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from bench import (
    agenda,
    bulk,
    burst,
    cluster,
    commands,
    endurance,
    export,
    flows,
    footprint,
    grid,
    isolation,
    lateness,
    pruning,
    search,
    web,
)
from bench.stage import Stage

SECTIONS = {
    module.__name__.rpartition(".")[2]: module
    for module in (
        lateness,
        burst,
        flows,
        footprint,
        commands,
        bulk,
        search,
        agenda,
        export,
        web,
        grid,
        endurance,
        pruning,
        isolation,
        cluster,
    )
}


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="|".join(SECTIONS), help="default: all")
    parser.add_argument("--rounds", type=int, default=3)
    # /tmp is often in memory, where durability costs nothing.
    parser.add_argument("--folder", default="/var/tmp", help="on the disk to measure")
    options = parser.parse_args()
    if unknown := set(options.sections) - SECTIONS.keys() - _parts(options.sections):
        parser.error(f"no section {min(unknown)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not (os.path.isdir(options.folder) and os.access(options.folder, os.W_OK)):
        parser.error(f"cannot write to the folder {options.folder}")

    print(describe_machine(options.folder))
    missed = []
    for name, *part in (each.split(":", 1) for each in options.sections or SECTIONS):
        print(f"\n{name}: {SECTIONS[name].__doc__.splitlines()[0]}", flush=True)
        with (
            tempfile.TemporaryDirectory(prefix="cronwise-bench-", dir=options.folder) as scratch,
            closing(Stage(Path(scratch))) as stage,
        ):
            for figure in SECTIONS[name].measure(stage, options.rounds, *part):
                print(figure, flush=True)
                missed += [figure] * figure.missed
    print(f"\nTargets missed: {len(missed)}")
    # Speed depends on the machine, but a count of runs does not.
    return int(any(not figure.unit for figure in missed))


def _parts(sections):
    return {each for each in sections if each.startswith("isolation:")}


def describe_machine(folder):
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    disk = subprocess.check_output(["df", "--output=fstype", folder], text=True).split()[-1]
    cores, model = len(os.sched_getaffinity(0)), next(iter(models), platform.machine())
    return (
        f"{cores} cores of {model}, {disk}, load {os.getloadavg()[0]:.1f}\n"
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, "
        f"APScheduler {version('apscheduler')}, typer {version('typer')}"
    )


try:
    sys.exit(main())
except KeyboardInterrupt:
    sys.exit(130)
