import pytest

from support.terminal import on_terminal


def names(jobs):
    return [job["name"] for job in jobs]


def test_list_filters(cronwise):
    cronwise("add", "good", "--manual", "--tag", "db", "true")
    cronwise("add", "bad", "--manual", "false")
    cronwise("add", "old", "--every", "1h", "--tag", "db", "true")
    cronwise("run", "good")
    cronwise("run", "bad", status=1)
    cronwise("cancel", "old")
    assert names(cronwise.json("list")) == ["bad", "good"]
    assert names(cronwise.json("list", "--failed")) == ["bad"]
    assert names(cronwise.json("list", "--all", "--tag", "db")) == ["good", "old"]
    assert [run["job"] for run in cronwise.json("runs", "--status", "FAILED")] == ["bad"]
    assert [run["job"] for run in cronwise.json("runs", "-n", "1")] == ["bad"]
    status = cronwise.json("status", status=3)
    assert [status[key] for key in ("daemon", "jobs", "running", "queued")] == [None, 2, 0, 0]


def test_pause_resume_and_cancel(cronwise):
    due = cronwise.json("add", "job", "--every", "1h", "true")["next_run_at"]
    for command, state, next_run in [
        ("pause", "paused", None),
        ("resume", "active", due),
        ("cancel", "cancelled", None),
    ]:
        (job,) = cronwise.json(command, "job")
        assert (job["state"], job["next_run_at"]) == (state, next_run)
    assert "cancelled" in cronwise("run", "job", status=2).stderr
    assert cronwise.json("resume", "job")[0]["next_run_at"] == due


def test_one_mistyped_name_changes_no_job_and_gets_a_suggestion(cronwise):
    for name in ("backup", "probe"):
        cronwise("add", name, "--manual", "true")
    assert "Did you mean 'backup'?" in cronwise("cancel", "probe", "bakcup", status=2).stderr
    assert names(cronwise.json("list")) == ["backup", "probe"]
    assert "Did you mean 'list'?" in cronwise("lst", status=2).stderr


def test_remove_asks_first_and_never_reuses_an_id(cronwise):
    cronwise("add", "job", "--manual", "echo hello")
    cronwise("run", "job")
    assert "--yes" in cronwise("remove", "job", status=2).stderr
    assert "nothing was removed" in on_terminal(cronwise, "remove", "job", typed=b"n\n")
    assert list((cronwise.home / "logs").iterdir())
    assert "Removed job" in on_terminal(cronwise, "remove", "job", typed=b"y\n")
    assert cronwise.json("runs") == list((cronwise.home / "logs").iterdir()) == []
    assert cronwise.json("add", "job", "--manual", "true")["id"] == 2


def test_next_of_a_schedule_is_strictly_after_and_touches_nothing(cronwise):
    flags = ["--tz", "Europe/Berlin", "--from", "2021-03-27 02:30", "-n", "2"]
    expected = ["2021-03-28T01:00:00Z", "2021-03-29T00:30:00Z"]
    assert cronwise.json("next", "--cron", "30 2 * * *", *flags) == expected
    assert cronwise.json("next", "--every", "90m", *flags)[0] == "2021-03-27T03:00:00Z"
    assert "never fires" in cronwise("next", "--cron", "0 0 31 4 *", status=2).stderr
    assert "100,000" in cronwise("next", "@daily", "-n", "100001", status=2).stderr
    assert not cronwise.home.exists()


def test_next_of_a_job_agrees_with_its_next_run(cronwise):
    job = cronwise.json("add", "job", "--cron", "0 0 0 1 1 * 2090-2091", "--jitter", "1h", "true")
    times = cronwise.json("next", "job")
    assert times[0] == job["next_run_at"]
    assert [time[:14] for time in times] == ["2090-01-01T00:", "2091-01-01T00:"]
    assert cronwise.json("next", "job", "--from", "2090-01-01") == times


def test_without_a_home_variable_files_go_to_the_usual_folders(cronwise):
    del cronwise.env["CRONWISE_HOME"]
    cronwise("add", "job", "--manual", "echo hello")
    cronwise("run", "job")
    home = cronwise.scratch / "home"
    assert (home / ".local/share/cronwise/cronwise.db").stat().st_mode & 0o777 == 0o600
    assert (home / ".local/state/cronwise/log/1/1.log").read_text() == "hello\n"
    assert (home / ".local/state/cronwise").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("reference", ["9" * 30, "²", "\udcff", ""])
def test_odd_references_are_just_not_found(cronwise, reference):
    assert "no job" in cronwise("show", reference, status=2).stderr
