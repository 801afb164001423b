import sqlite3
from contextlib import closing

import pytest

from cronwise.core.errors import CronwiseError
from cronwise.store.db.migrations import APPLICATION_ID, MIGRATIONS
from cronwise.store.db.sqlite import Sqlite
from cronwise.store.store import Store
from support.rig import Rig


@pytest.fixture
def next_step():
    released = len(MIGRATIONS)
    yield MIGRATIONS.append
    del MIGRATIONS[released:]


def version_and_tables(path):
    with closing(sqlite3.connect(path)) as db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        return db.execute("PRAGMA user_version").fetchone()[0], tables


@pytest.mark.sqlite_only
def test_a_later_step_is_applied_once_and_keeps_the_data(rig, next_step):
    rig.add("job", every="1m")
    next_step("CREATE TABLE later (x);\n")
    for _ in range(2):
        with closing(Store(Sqlite(rig.home.database, 1))) as store:
            assert store.jobs.named("job").spec.every == 60_000
    version, tables = version_and_tables(rig.home.database)
    assert version == len(MIGRATIONS) and "later" in tables


def test_a_step_that_fails_halfway_leaves_no_trace(rig, next_step):
    before = version_and_tables(rig.home.database)
    next_step("CREATE TABLE later (x);\nCREATE TABLE later (x);\n")
    with pytest.raises(CronwiseError):
        Store(Sqlite(rig.home.database, 1))
    assert version_and_tables(rig.home.database) == before


def test_runs_that_were_queued_before_there_were_lanes_still_start(tmp_path):
    (tmp_path / "old").mkdir()
    with closing(sqlite3.connect(tmp_path / "old/cronwise.db")) as db:
        db.executescript(
            "".join(MIGRATIONS[:3])
            + f"""
            PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 3;
            INSERT INTO revisions VALUES (1, 1, 0, '{{"command":"true","manual":true}}');
            INSERT INTO jobs (name, state, revision, created_at, seed, anchor, cursor, exhausted,
                changed) VALUES ('job', 'active', 1, 0, 0, 0, 0, 0, 1);
            INSERT INTO runs (job_id, revision, origin, slot, last_slot, trigger, status,
                created_at, priority, aged_priority, at_once, held, takes_worker) VALUES
                (1, 1, 'manual.a', 5, 5, 'manual', 'queued', 5, 2, 2, 1, 0, 1),
                (1, 1, 'manual.b', 6, 6, 'manual', 'queued', 6, 2, 2, 1, 1, 1);
            """
        )
    with closing(Rig(tmp_path / "old")) as rig:
        rig.finish_everything()
        assert [run.status for run in rig.runs("job")] == ["succeeded"] * 2
