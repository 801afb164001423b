"""Three power cuts while jobs are due every five seconds. The last one lasts all night."""

from collections import Counter
from itertools import pairwise

import pytest

from system.steps import HELD, add, ended_run, instant, output, runs, start, wait_until_started

INTERVAL = 5
POLICIES = {
    "all": "--catch-up all --catch-up-limit 5",
    "latest": "--catch-up latest",
    "skip": "--catch-up skip",
}
# The job's own record of its slots, which owes nothing to cronwise's.
NOTE_SLOT = "f=$CRONWISE_JOB.slots; echo $CRONWISE_SCHEDULED_AT >>$f; sync $f .; sleep 2"


def wait_for_more_runs(shell, count):
    counts = [f"$(wc -l </home/ann/{name}.slots)" for name in POLICIES]
    for now, before in zip(counts, shell(f"echo {' '.join(counts)}").split(), strict=True):
        shell.wait_until(f"(({now} >= {before} + {count}))")


@pytest.fixture(scope="module")
def after_cuts(guest, ann):
    ann("mkdir -p .config/cronwise; echo 'keep_runs = 10000' >.config/cronwise/config.toml; sync")
    ann("systemctl --user reload cronwise")
    for name, policy in POLICIES.items():
        ann(f"touch {name}.slots")
        add(ann, name, f"--every {INTERVAL}s {policy}", NOTE_SLOT)
    for _ in range(2):
        wait_for_more_runs(guest.root, 1)
        guest.cut_power()
        guest.boot()

    ann = guest.log_in("ann")
    # From here on, the kernel writes out no file by itself, however long the test takes.
    guest.root("sysctl vm.dirty_writeback_centisecs=0")
    start(ann, "long", HELD)
    start(ann, "report", "seq 3")
    wait_until_started(ann, "long")
    ended_run(ann, "report")
    wait_for_more_runs(guest.root, 3)  # At least ten seconds, in which the log must be synced.
    guest.cut_power()

    ann = guest.boot(hours_later=14).log_in("ann")
    wait_for_more_runs(ann, 1)
    ann(f"cronwise cancel {' '.join(POLICIES)}")
    ann.wait_until("""cronwise status --json | grep -E '"running": ?0'""")
    return ann


@pytest.fixture(scope="module", params=POLICIES)
def history(request, after_cuts):
    """A job's rows, and the slots that it says it ran."""
    noted = after_cuts(f"cat {request.param}.slots").split()
    return runs(after_cuts, request.param), [instant(slot) for slot in noted]


def slots_of(run):
    return [round(instant(run["scheduled_at"]) + INTERVAL * n, 3) for n in range(run["count"])]


def test_every_slot_is_in_exactly_one_row(history):
    rows, noted = history
    slots = sorted(slot for run in rows for slot in slots_of(run))
    assert slots[0] <= noted[0] and slots[-1] >= max(noted[-1], noted[0] + 14 * 3600)
    assert {round(later - earlier, 3) for earlier, later in pairwise(slots)} == {INTERVAL}


def test_no_slot_ran_twice(history):
    _, noted = history
    assert max(Counter(noted).values()) == 1


def test_the_history_agrees_with_what_really_ran(history):
    rows, noted = history

    def slots(*statuses):
        return {instant(run["scheduled_at"]) for run in rows if run["status"] in statuses}

    assert slots("succeeded") <= set(noted) <= slots("succeeded", "lost")


def test_a_run_that_had_just_succeeded_keeps_its_log(after_cuts):
    assert output(after_cuts, "report") == "1\n2\n3"


def test_a_run_that_was_cut_off_is_lost(after_cuts):
    assert ended_run(after_cuts, "long")["status"] == "lost"


def test_a_lost_runs_duration_leaves_out_the_downtime(after_cuts):
    run = ended_run(after_cuts, "long")
    assert 0 <= instant(run["finished_at"]) - instant(run["started_at"]) < 3600
