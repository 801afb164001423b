import shutil
import stat

import pytest

from support.product import gate
from support.waiting import wait_for


def problems(cronwise, status=1):
    found = cronwise.json("doctor", status=status)
    assert all(each["mend"] for each in found if each["status"] != "ok")
    return [each["job"] or each["check"] for each in found if each["status"] == "problem"]


def test_doctor_names_each_problem_with_its_fix(cronwise):
    cronwise("add", "fine", "--manual", "true")
    assert problems(cronwise) == ["daemon"]
    cronwise.daemon()
    assert problems(cronwise, status=0) == []
    cronwise("add", "folder", "--manual", "--cwd", "gone", "true")
    cronwise("add", "program", "--manual", "no-such-program")
    cronwise("add", "target", "--manual", "--notify", "nosuch://x", "true")
    cronwise("add", "vars", "--manual", "--env-file", "gone", "true")
    cronwise.configure("workers = 0")
    assert problems(cronwise) == ["settings", "folder", "program", "target", "vars"]


def test_a_restore_runs_no_slot_again_and_keeps_what_it_replaces(cronwise):
    daemon = cronwise.daemon()
    command = "echo $CRONWISE_SCHEDULED_AT | tee -a slots"
    cronwise("add", "job", "--every", "200ms", "--catch-up", "all", command)
    cronwise.wait_for_run("job", "succeeded")
    cronwise("backup", "copy.db")
    assert stat.S_IMODE((cronwise.folder / "copy.db").stat().st_mode) == 0o600
    cronwise("add", "newer", "--manual", "true")
    cronwise.wait_for_lines("slots", len(cronwise.lines("slots")) + 3)
    assert "daemon" in cronwise("restore", "copy.db", status=1).stderr
    daemon.stop()
    last_id = cronwise.runs()[-1]["id"]

    kept = cronwise.json("restore", "copy.db")["kept"]
    assert len(cronwise.json("list", env={"CRONWISE_HOME": kept})) == 2
    assert [job["name"] for job in cronwise.json("list")] == ["job"]
    restored = cronwise.runs()
    assert restored[-1]["status"] == "skipped" and restored[-1]["count"] >= 3
    assert cronwise("logs", "--run", "1").stdout == cronwise.lines("slots")[0] + "\n"
    cronwise.daemon()
    slots = cronwise.wait_for_lines("slots", len(cronwise.lines("slots")) + 3)
    assert len(set(slots)) == len(slots)
    assert cronwise.runs()[len(restored)]["id"] > last_id


def test_a_restore_waits_for_the_runner_and_retries_nothing(cronwise):
    daemon = cronwise.daemon()
    cronwise("add", "job", "--in", "1ms", "--retries", "3", gate("job"))
    cronwise.at_gate("job")
    cronwise("backup", "copy.db")
    daemon.stop(9)
    assert "runner" in cronwise("restore", "copy.db", status=1).stderr
    cronwise.open_gate("job")
    wait_for(lambda: not cronwise.runners())
    cronwise("restore", "copy.db")
    assert [run["status"] for run in cronwise.runs()] == ["lost"]
    assert cronwise.json("show", "job")["state"] == "done"


def test_a_corrupt_database_is_found_and_replaced(cronwise):
    cronwise("add", "job", "--manual", "true")
    for _ in range(2):
        cronwise("backup", "copy.db")
    (cronwise.home / "cronwise.db").write_bytes(b"rubbish" * 1000)
    assert "database" in problems(cronwise)
    cronwise("restore", "copy.db")
    cronwise("run", "job")
    assert cronwise.sql("PRAGMA journal_mode") == [("wal",)]


@pytest.mark.parametrize("spoil", [lambda data: b"text", lambda data: data[:5000]])
def test_a_bad_backup_changes_nothing(cronwise, spoil):
    cronwise("add", "job", "--manual", "true")
    cronwise("backup", "copy.db")
    copy = cronwise.folder / "copy.db"
    copy.write_bytes(spoil(copy.read_bytes()))
    assert "copy.db" in cronwise("restore", "copy.db", status=2).stderr
    assert len(cronwise.json("list")) == 1 and not list(cronwise.home.glob("replaced*"))


def test_a_backup_overwrites_no_other_file(cronwise):
    (cronwise.folder / "notes").write_text("mine")
    other = cronwise.scratch / "other"
    cronwise("backup", str(other / "copy.db"), env={"CRONWISE_HOME": str(other)})
    databases = (cronwise.home / "cronwise.db", other / "cronwise.db", other / "copy.db")
    for path in ("notes", ".", "no/folder", *databases):
        cronwise("backup", str(path), status=2)
    assert [path.read_text() for path in cronwise.folder.iterdir()] == ["mine"]


def test_damage_to_a_large_database_does_not_reach_its_backup(cronwise):
    cronwise("add", "job", "--manual", "true")
    cronwise.sql("INSERT INTO crontabs VALUES ('padding', zeroblob(2000000))")
    cronwise("backup", "copy.db")
    good = (cronwise.folder / "copy.db").read_bytes()
    ((page,),) = cronwise.sql("SELECT rootpage FROM sqlite_master WHERE name = 'events'")
    with open(cronwise.home / "cronwise.db", "r+b") as database:
        database.seek((page - 1) * 4096)
        database.write(b"\xff" * 200)
    cronwise("backup", "copy.db", status=1)
    assert (cronwise.folder / "copy.db").read_bytes() == good


def test_doctor_keeps_a_path_with_a_full_stop_in_one_piece(cronwise):
    home = cronwise.scratch / "St. John"
    home.mkdir()
    (home / "cronwise.db").write_bytes(b"rubbish" * 1000)
    found = cronwise.json("doctor", status=1, env={"CRONWISE_HOME": str(home)})
    (finding,) = [each for each in found if each["check"] == "database"]
    assert list(finding) == ["check", "status", "message", "mend", "job", "jobs"]
    assert str(home / "cronwise.db") in finding["message"]
    assert "cronwise restore" in finding["mend"] and "John" not in finding["mend"]


def test_doctor_gives_a_suggestion_as_the_fix(cronwise):
    cronwise.configure("wokers = 4")
    (finding,) = [each for each in cronwise.json("doctor", status=1) if each["check"] == "settings"]
    assert "'wokers'" in finding["message"] and finding["mend"] == "Did you mean 'workers'?"


def test_logs_says_whether_output_was_deleted_or_lost_in_a_restore(cronwise):
    cronwise("add", "job", "--manual", "echo hello")
    cronwise("run", "job")
    cronwise("backup", "copy.db")
    shutil.rmtree(cronwise.home / "logs")
    assert "was deleted, but not by cronwise" in cronwise("logs", "job").stderr
    cronwise("restore", "copy.db")
    assert cronwise.json("logs", "job")["output_missing"] == "restored"
