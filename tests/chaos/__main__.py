"""`make chaos`: inject random faults into an installation, then check that the promises held."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from chaos.checks import CHECKS, findings, most_holders
from chaos.evidence import most_at_once
from chaos.jobs import CAPACITIES, QUOTAS
from chaos.sabotage import SABOTAGE
from chaos.session import run_chaos
from support.product import Product


def main():
    parser = argparse.ArgumentParser(prog="make chaos ARGS=", description=__doc__)
    parser.add_argument("--faults", type=int, help="default: 1,000, or none with --sabotage")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sabotage", choices=SABOTAGE, help="break a guard, so that checks fail")
    options = parser.parse_args()
    if options.faults is None:
        options.faults = 0 if options.sabotage else 1000
    elif options.faults < 1:
        parser.error("--faults must be at least 1")

    def progress(done):
        if done % 50 == 0:
            print(f"{done} of {options.faults} faults", flush=True)

    scratch = Path(tempfile.mkdtemp(prefix="cronwise-chaos-"))
    try:
        with closing(Product(scratch)) as cronwise:
            sabotage = SABOTAGE.get(options.sabotage)
            held = report(run_chaos(cronwise, options.seed, options.faults, sabotage, progress))
    except pytest.skip.Exception as reason:
        shutil.rmtree(scratch)
        return f"It cannot run here: {reason}."
    except KeyboardInterrupt:
        shutil.rmtree(scratch)
        return 130
    except (pytest.fail.Exception, AssertionError) as reason:
        print(f"FAILED  {reason}")
        held = False
    if options.sabotage:
        shutil.rmtree(scratch)
        return "The sabotage was NOT caught." if held else print("The sabotage was caught.")
    if not held:
        return f"Seed {options.seed} failed. The database, marks and logs are in {scratch}"
    return shutil.rmtree(scratch)


def report(outcome):
    evidence, failed = outcome.evidence, findings(outcome.evidence)
    print("faults:", _tally(outcome.faults))
    print("rows:  ", _tally(Counter(run["status"] for run in evidence.runs)))
    print(f"at most {most_at_once(evidence.marks)} of {evidence.workers} workers were busy")
    for name, limit in (CAPACITIES | QUOTAS).items():
        print(f"at most {most_holders(evidence, name)} of {limit} were taken of {name}")
    in_flows = {job.name for job in evidence.jobs if job.in_flow}
    starts = [mark for mark in evidence.marks if mark.kind == "start" and mark.job in in_flows]
    print("starts in flows:", _tally(Counter(mark.job for mark in starts)))
    print("backfills:", _tally(Counter(row["state"] for row in evidence.backfills)))
    results = {check.__name__: failed.get(check.__name__, []) for check in CHECKS}
    for name, problems in (results | {"crash": outcome.surprises}).items():
        label = name.replace("_", " ")
        print(f"FAILED  {label}: {len(problems):,}" if problems else f"none    {label}")
        for problem in problems[:5]:
            print(f"          {problem[:300]}")
    return not failed and not outcome.surprises


def _tally(counts):
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.most_common())


sys.exit(main())
