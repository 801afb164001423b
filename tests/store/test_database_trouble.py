"""A locked, damaged or unknown database, and many commands meeting at a new one."""

import os
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

from support import processes
from support.product import gate

TICK = "echo $CRONWISE_SCHEDULED_AT >>ticks"


@contextmanager
def locked(cronwise, mode="NORMAL"):
    with closing(sqlite3.connect(cronwise.home / "cronwise.db", timeout=20)) as db:
        db.execute(f"PRAGMA locking_mode = {mode}")
        db.execute("BEGIN EXCLUSIVE")
        yield


def test_daemon_waits_out_a_lock_and_loses_nothing(cronwise):
    cronwise("add", "job", "--in", "1ms", f"{gate('job')}; echo b; exit 7")
    cronwise("add", "tick", "--every", "200ms", TICK)
    daemon = cronwise.daemon()
    shell = cronwise.at_gate("job")
    cronwise.wait_for_lines("ticks")
    with locked(cronwise):
        cronwise.open_gate("job")
        processes.wait_until_gone(shell)
        daemon.wait_to_say("is locked by another process")
        assert processes.busiest_share(daemon.pid, watching=1.5) < 0.25
        assert cronwise.json("status")["daemon"]["pid"] == daemon.pid
        assert daemon.log.count("is locked") == 1
        before = len(cronwise.lines("ticks"))
    daemon.wait_to_say("recovered")
    cronwise.wait_for_lines("ticks", before + 2)
    assert daemon.stop() == 0

    assert [(run["status"], run["exit_code"]) for run in cronwise.runs("job")] == [("failed", 7)]
    ticks = cronwise.runs("tick")
    assert cronwise.lines("ticks") == [run["scheduled_at"] for run in ticks if run["started_at"]]
    ((first, last),) = cronwise.sql("SELECT min(slot), max(last_slot) FROM runs WHERE job_id = 2")
    assert sum(run["count"] for run in ticks) == (last - first) // 200 + 1


@pytest.mark.parametrize("mode", ["NORMAL", "EXCLUSIVE"], ids=["for writing", "for reading too"])
def test_daemon_started_under_a_lock_waits_for_it_and_can_be_stopped(cronwise, mode):
    cronwise("add", "job", "--in", "1ms", "true")
    with locked(cronwise, mode):
        impatient = cronwise.daemon(ready=False)
        impatient.wait_to_say("is locked")
        assert impatient.stop() == 0
        daemon = cronwise.daemon(ready=False)
        daemon.wait_to_say("is locked")
    daemon.wait_to_say("run 1 succeeded")


def test_result_survives_a_daemon_that_stops_under_a_lock(cronwise):
    cronwise("add", "job", "--in", "1ms", f"{gate('job')}; exit 7")
    daemon = cronwise.daemon("--drain", "0")
    runner = processes.parent_of(cronwise.at_gate("job"))
    with locked(cronwise):
        cronwise.open_gate("job")
        daemon.wait_to_say("is locked")
        assert daemon.stop() == 0
        processes.wait_until_gone(runner)
    assert cronwise.runs("job")[0]["exit_code"] == 7


def test_rows_that_no_longer_parse_stop_only_their_own_jobs(cronwise):
    damage = {
        "text": "UPDATE revisions SET definition = '{not json' WHERE job_id = ?",
        "bytes": "UPDATE revisions SET definition = CAST(x'ff00fe' AS TEXT) WHERE job_id = ?",
        "cron": """UPDATE revisions SET definition = '{"command":"true","cron":"61 * * * *"}'
            WHERE job_id = ?""",
        "revision": "DELETE FROM revisions WHERE job_id = ?",
        "cursor": "UPDATE jobs SET cursor = 'soon', due_at = 'later' WHERE id = ?",
        "zone": "UPDATE jobs SET system_zone = CAST(x'ff' AS TEXT) WHERE id = ?",
    }
    for name, statement in damage.items():
        job = cronwise.json("add", name, "--every", "200ms", "touch wrongly-ran")
        cronwise.sql(statement, job["id"])
    cronwise("add", "tick", "--every", "200ms", TICK)
    daemon = cronwise.daemon()
    cronwise.wait_for_lines("ticks", 3)
    assert processes.busiest_share(daemon.pid) < 0.25
    for name in damage:
        assert daemon.log.count(f"job '{name}' cannot be read") == 1
    assert not (cronwise.folder / "wrongly-ran").exists()
    assert {job["name"] for job in cronwise.json("list") if job["error"]} == damage.keys()

    cronwise("add", "cursor", "--replace", "--every", "200ms", "echo >>mended")
    cronwise.wait_for_lines("mended")


def test_row_that_is_put_right_behind_the_daemons_back_runs_again(cronwise):
    cronwise("add", "job", "--in", "1ms", "true")
    cronwise.sql("UPDATE revisions SET definition = '#' || definition")
    daemon = cronwise.daemon()
    daemon.wait_to_say("cannot be read")
    cronwise.sql("UPDATE revisions SET definition = substr(definition, 2)")
    daemon.wait_to_say("run 1 succeeded")


def not_a_database(cronwise, path):
    path.write_bytes(b"Dear diary,\n" * 1000)


def truncated(cronwise, path):
    os.truncate(path, path.stat().st_size // 2)


def damaged_page(cronwise, path):
    ((page,),) = cronwise.sql("SELECT rootpage FROM sqlite_master WHERE name = 'revisions'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xa5" * 4096)


def foreign(cronwise, path):
    path.unlink()
    cronwise.sql("CREATE TABLE recipes (name)")
    cronwise.sql("PRAGMA user_version = 42")


def newer(cronwise, path):
    cronwise.sql("PRAGMA user_version = 999")


def newer_and_crashed(cronwise, path):
    """Closing a database copies its WAL into it, and even that is not ours to do."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")
        files = {each: each.read_bytes() for each in (path, path.with_name("cronwise.db-wal"))}
    for each, content in files.items():
        each.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (not_a_database, "is corrupt"),
        (truncated, "is corrupt"),
        (damaged_page, "is corrupt"),
        (foreign, "is not a cronwise database"),
        (newer, "from a newer cronwise"),
        (newer_and_crashed, "from a newer cronwise"),
    ],
)
def test_unusable_database_is_refused_and_left_untouched(cronwise, spoil, words):
    def contents():
        return [file.read_bytes() for file in (path, wal) if file.exists()]

    cronwise("add", "job", "--in", "1ms", "touch ran")
    path, wal = cronwise.home / "cronwise.db", cronwise.home / "cronwise.db-wal"
    spoil(cronwise, path)
    before = contents()
    for command in (["list"], ["add", "other", "--manual", "true"], ["daemon"]):
        (line,) = cronwise(*command, status=1).stderr.splitlines()
        assert words in line and str(path) in line
        assert contents() == before
    assert not (cronwise.folder / "ran").exists()


def test_running_daemon_exits_on_a_newer_schema_and_its_job_goes_on(cronwise):
    cronwise("add", "job", "--in", "1ms", f"{gate('job')}; exit 7")
    daemon = cronwise.daemon()
    cronwise.at_gate("job")
    ((version,),) = cronwise.sql("PRAGMA user_version")
    cronwise.sql("PRAGMA user_version = 999")
    cronwise.open_gate("job")
    assert daemon.wait(timeout=30) == 1
    assert "from a newer cronwise" in daemon.log
    assert cronwise.sql("SELECT status FROM runs") == [("running",)]
    cronwise.sql(f"PRAGMA user_version = {version}")
    assert cronwise.wait_for_run("job", "failed")["exit_code"] == 7


@pytest.mark.slow
def test_twenty_adds_at_once_on_a_new_home(cronwise):
    names = [f"job{number}" for number in range(20)]
    adds = [
        cronwise.start("add", name, "--every", "1h", "true", stderr=subprocess.PIPE)
        for name in names
    ]
    for add in adds:
        complaint = add.communicate(timeout=120)[1]
        assert add.returncode == 0, complaint
    assert sorted(job["name"] for job in cronwise.json("list")) == sorted(names)


def test_processes_that_open_a_new_database_in_the_same_instant_all_succeed(tmp_path):
    # Commands take too long to load to meet this closely.
    script = """if True:
        import sys
        from cronwise.store.db.sqlite import Sqlite
        from cronwise.store.store import Store
        while path := sys.stdin.readline().strip():
            store = Store(Sqlite(path, busy_timeout=60))
            with store.transaction():
                store.events.add(0, "opened")
            store.close()
            print("done", flush=True)
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with ExitStack() as stack:
        command = [sys.executable, "-c", script]
        openers = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(6)]
        for number in range(20):
            for opener in openers:
                opener.stdin.write(os.fsencode(tmp_path / f"{number}.db\n"))
            assert [opener.stdout.readline() for opener in openers] == [b"done\n"] * 6
