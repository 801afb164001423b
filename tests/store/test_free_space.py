import os
import sqlite3
from contextlib import closing

import pytest

from cronwise.store.db.migrations import APPLICATION_ID, MIGRATIONS
from support.rig import Rig

pytestmark = pytest.mark.sqlite_only
MIB = 2**20


def write_and_delete(rig, size):
    db = rig.space.store._db
    db.execute("INSERT INTO crontabs VALUES ('filler', zeroblob(?))", [size])
    db.execute("DELETE FROM crontabs")


def size(rig):
    return sum(os.path.getsize(rig.home.database + suffix) for suffix in ("", "-wal"))


@pytest.fixture
def old_rig(tmp_path):
    with closing(sqlite3.connect(tmp_path / "cronwise.db")) as db:
        db.executescript(
            f"{''.join(MIGRATIONS[:6])} PRAGMA application_id = {APPLICATION_ID};"
            " PRAGMA user_version = 6; PRAGMA journal_mode = WAL;"
        )
    with closing(Rig(tmp_path)) as rig:
        yield rig


def test_the_file_shrinks_after_its_rows_are_deleted(rig):
    write_and_delete(rig, 5 * MIB)
    rig.prune()
    assert size(rig) < MIB


def test_an_earlier_releases_file_is_rewritten_only_while_no_job_would_wait(old_rig):
    rig = old_rig
    rig.add("job", every="1m")
    write_and_delete(rig, 5 * MIB)
    rig.prune()
    rig.space.store.free_space.convert_if_idle(rig.now + 59_990)
    assert size(rig) > 5 * MIB
    rig.space.store.free_space.convert_if_idle(rig.now)
    assert size(rig) < MIB
    write_and_delete(rig, 5 * MIB)
    rig.live("1m")
    rig.prune()
    assert size(rig) < MIB and len(rig.started) == 1


def test_a_wal_that_grew_behind_a_reader_is_emptied_afterwards(rig):
    with closing(sqlite3.connect(rig.home.database)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM jobs").fetchall()
        write_and_delete(rig, 9 * MIB)
        rig.prune()
        assert size(rig) > 9 * MIB
    rig.prune()
    assert size(rig) < MIB
