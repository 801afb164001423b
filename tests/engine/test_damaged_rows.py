import sqlite3
from contextlib import closing

import pytest

from cronwise.operations.insight.reports import list_jobs, list_runs
from cronwise.operations.jobs.remove import remove_jobs
from cronwise.runner.orders import encode_order


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("damage", "still_runs"),
    [
        ("name = x'ff00'", True),
        ("due_at = 9e18", True),
        ("due_at = 'soon'", True),
        ("cursor = 'text'", False),
        ("revision = 99", False),
        ("system_zone = 'Mars/Base'", False),
    ],
)
def test_damage_to_one_row_is_mended_or_reported_and_stops_no_other(rig, damage, still_runs):
    for name in ("damaged", "sound"):
        rig.add(name, cron="* * * * *")
    with closing(sqlite3.connect(rig.home.database)) as db, db:
        db.execute(f"UPDATE jobs SET {damage} WHERE id = 1")
    rig.restart()
    rig.live("1m", finishing=False)

    assert len([encode_order(order) for order in rig.running.values()]) == 1 + still_runs
    assert [event.kind for event in rig.events()].count("job.broken") == (not still_runs)
    assert len([report.to_json() for report in list_jobs(rig.space)]) == 2
    rig.finish()
    remove_jobs(rig.space, ["1"])
    assert [run.job for run in list_runs(rig.space, None, None, 0)] == ["sound"]
