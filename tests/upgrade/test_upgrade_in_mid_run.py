"""The release's runner outlives its daemon, and the current daemon sees its jobs through."""

import shlex

import pytest

from support import processes
from support.batch import batch
from support.product import gate
from support.release import loads, running
from support.waiting import wait_for

pytestmark = pytest.mark.slow


def lingering(name):
    """When it is told to stop, it waits at the gate `NAME-stopping` before it does."""
    on_term = f"{gate(f'{name}-stopping')}; echo after; exit 5"
    return f"trap '{on_term}' TERM; echo before; echo $$ >>{name}.pid; sleep 600 & wait"


def test_jobs_that_the_release_started_end_under_the_current_daemon(cronwise, release):
    old, story = running(release, cronwise), f"echo before; {gate('ending')}; echo after"
    patient = "--manual --kill-after 1h"
    jobs = {
        "failing --manual": f"{story}; exit 7",
        "passing --manual": f'{story}; echo ROWS=3 >>"$CRONWISE_OUTPUT"',
        "follower --after passing": "echo $CRONWISE_IN_ROWS rows",
        f"slow {patient} --timeout 2s": lingering("slow"),
        f"killed {patient}": lingering("killed"),
        f"killed-before {patient} --retries 1": lingering("killed-before"),
    }
    batch(old, *(f"add {job} {shlex.quote(line)}" for job, line in jobs.items()))
    first = old.daemon("--drain", "0")
    batch(old, "run passing --downstream", "run failing", "run killed", "run killed-before")
    runner = processes.parent_of(old.at_gate("ending", arrival=2))
    for name in ("killed", "killed-before"):
        old.at_gate(name)
    batch(old, "kill killed-before", "run slow")
    old.at_gate("slow")
    assert first.stop() == 0
    assert loads(old, "release", "cronwise.daemon") == 1
    assert str(release).encode() in processes.arguments(runner)

    cronwise.daemon()
    assert [run["status"] for run in cronwise.runs()] == ["running"] * 5
    cronwise("kill", "killed")
    cronwise.open_gate("ending")
    for name in ("slow", "killed", "killed-before"):
        cronwise.at_gate(f"{name}-stopping")
        cronwise.open_gate(f"{name}-stopping")
    processes.wait_until_gone(runner)
    cronwise.wait_for_run("follower", "succeeded")

    runs = cronwise.runs()
    assert sorted((run["job"], run["status"], run["exit_code"]) for run in runs) == [
        ("failing", "failed", 7),
        ("follower", "succeeded", 0),
        ("killed", "cancelled", 5),
        ("killed-before", "cancelled", 5),
        ("passing", "succeeded", 0),
        ("slow", "timed_out", 5),
    ]
    assert {run["job"] for run in runs if run["reason"]} == {"killed", "killed-before", "slow"}
    outputs = batch(cronwise, *(f"logs --run {run['id']}" for run in runs))
    assert outputs == ["before\nafter\n"] * 5 + ["3 rows\n"]
    assert loads(old, "release", "cronwise.daemon") == 1
    wait_for(lambda: len(list(cronwise.home.glob("runners/*.journal"))) == 1, "its journal to go")
