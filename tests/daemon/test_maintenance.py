"""Pruning waits for a quiet moment, but a busy daemon must still keep its history bounded."""

import time

import pytest

from cronwise.daemon.maintenance import Maintenance
from support.waiting import wait_for


@pytest.mark.slow
def test_pruning_catches_up_during_a_burst_that_never_ends(cronwise):
    cronwise.configure("keep_runs = 2")
    jobs = (f'[jobs.job-{n}]\nevery = "100ms"\ncommand = "sleep 0.01"\n' for n in range(12))
    (cronwise.folder / "jobs.toml").write_text("".join(jobs))
    cronwise("apply", "jobs.toml")
    cronwise.daemon("--workers", "1")

    def nearly_all_are_pruned():
        ((made, kept),) = cronwise.sql("SELECT coalesce(max(id), 0), count(*) FROM runs")
        return made > 300 and kept < made / 5

    wait_for(nearly_all_are_pruned, "pruning to catch up", deadline=60)


@pytest.mark.parametrize(("large_backlog", "is_overdue"), [(10_000, False), (100, True)])
def test_brief_quiet_moments_postpone_pruning_only_while_it_keeps_up(
    rig, monkeypatch, large_backlog, is_overdue
):
    rig.configure(keep_runs=2)
    rig.add("job", every="1m")
    rig.live("200m")
    maintenance = Maintenance(rig.space)
    monkeypatch.setattr("cronwise.background.retention._LARGE_BACKLOG", large_backlog)
    clock = maintenance.due_at + 3
    monkeypatch.setattr(time, "monotonic", lambda: clock)

    maintenance.run(quiet=True)
    clock += 3
    assert maintenance.is_overdue is is_overdue
