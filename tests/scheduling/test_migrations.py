import sqlite3
from contextlib import closing

import pytest

from cronwise.core.errors import CronwiseError
from cronwise.store.migrations import MIGRATIONS
from cronwise.store.store import Store


@pytest.fixture
def next_step():
    released = len(MIGRATIONS)
    yield MIGRATIONS.append
    del MIGRATIONS[released:]


def version_and_tables(path):
    with closing(sqlite3.connect(path)) as db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        return db.execute("PRAGMA user_version").fetchone()[0], tables


def test_a_later_step_is_applied_once_and_keeps_the_data(rig, next_step):
    rig.add("job", every="1m")
    next_step("CREATE TABLE later (x);\n")
    for _ in range(2):
        with closing(Store(rig.home.database, 1)) as store:
            assert store.jobs.named("job").spec.every == 60_000
    version, tables = version_and_tables(rig.home.database)
    assert version == len(MIGRATIONS) and "later" in tables


def test_a_step_that_fails_halfway_leaves_no_trace(rig, next_step):
    before = version_and_tables(rig.home.database)
    next_step("CREATE TABLE later (x);\nCREATE TABLE later (x);\n")
    with pytest.raises(CronwiseError):
        Store(rig.home.database, 1)
    assert version_and_tables(rig.home.database) == before
