import pytest

from cronwise.formats.parsed import LARGEST_FILE
from cronwise.operations.files import importing
from cronwise.operations.files.inputs import Input
from cronwise.operations.files.storing import ImportOptions
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs
from support.etc import import_crontab
from support.terminal import on_terminal


def bring_in(rig, text, name="tab", dialect="user", **manner):
    file = Input(name, name, "/", text.encode())
    return import_crontab(rig.space, file, dialect, {}, None, ImportOptions(**manner))


def actions(report):
    return [(change.job.name, change.action) for change in report.changes]


def states(rig):
    return {job.name: job.state for job in rig.space.store.jobs.all(ended_too=True)}


def test_a_pipe_is_the_whole_migration(cronwise):
    text = "PATH=$PATH:/opt\n# Copy\n0 2 * * * /bin/cp a b\n"
    done = cronwise("import", "-", input=text)
    assert "cp-a" in done.stdout and "02:00 (in " in done.stdout and "1 added" in done.stdout
    assert "line 1: cron does not expand" in done.stderr and "cron still runs" in done.stderr
    report = cronwise.json("import", "-", "--catch-up", "Latest", "--overlap", "skip", input=text)
    (job,) = report["jobs"]
    assert (job["action"], job["line"], job["description"]) == ("changed", 3, "Copy")
    assert (job["catch_up"], job["overlap"], job["base_env"]) == ("latest", "skip", "cron")
    assert [warning["line"] for warning in report["warnings"]] == [1]


def test_bad_lines_change_nothing_unless_skipped(cronwise):
    text = "@daily true\n99 * * * * a\n@daily false\nwhat\n"
    done = cronwise("import", "-", input=text, status=2)
    assert "line 2:" in done.stderr and "line 4:" in done.stderr
    assert [
        each["line"] for each in cronwise.json("import", "-", input=text, status=2)["errors"]
    ] == [2, 4]
    assert len(cronwise.json("import", "-", "--skip-bad", "--dry-run", input=text)["jobs"]) == 2
    assert cronwise.json("list") == []
    cronwise("import", "-", "--skip-bad", input=text)
    assert len(cronwise.json("list")) == 2


def test_a_file_past_the_limit_is_refused(cronwise):
    with (cronwise.folder / "huge").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    for command in ("import", "apply"):
        assert "limit of 64 MiB" in cronwise(command, "huge", status=2).stderr


def test_a_large_import_shows_progress_on_a_terminal(cronwise):
    (cronwise.folder / "many").write_text("@daily true\n" * 2000)
    shown = on_terminal(cronwise, "import", "many")
    assert "Storing" in shown and "true-2000" in shown
    jobs = "".join(f"[jobs.j{n}]\nmanual = true\ncommand = 'true'\n" for n in range(700))
    (cronwise.folder / "many.toml").write_text(jobs)
    shown = on_terminal(cronwise, "apply", "many.toml")
    assert shown.index("Parsing") < shown.index("Saving") < shown.index("700 added")
    assert "Parsing" not in cronwise("apply", "many.toml").stderr


def test_twice_adds_nothing_and_identical_lines_are_two_jobs(rig):
    text = "@daily tally\n@daily tally\n"
    assert actions(bring_in(rig, text)) == [("tally", "added"), ("tally-2", "added")]
    events = len(rig.events())
    assert actions(bring_in(rig, text)) == [("tally", "unchanged"), ("tally-2", "unchanged")]
    assert len(rig.events()) == events


def test_names_stay_with_their_lines(rig):
    rig.add("tally", manual=True)
    bring_in(rig, "0 1 * * * tally\n0 2 * * * tally\n")
    report = bring_in(rig, "0 3 * * * tally\nA=1\n0 2 * * * tally\n0 4 * * * tally\n")
    assert actions(report) == [("tally-2", "changed"), ("tally-3", "changed"), ("tally-4", "added")]
    assert rig.space.job("tally").spec.manual


def test_a_line_that_has_gone_is_reported_pruned_and_can_return(rig):
    both, one = "@daily a\n@daily b\n", "@daily a\n"
    bring_in(rig, both)
    bring_in(rig, "@daily c\n", name="other")
    assert [job.name for job in bring_in(rig, one).missing] == ["b"]
    bring_in(rig, one + "@dayly b\n", prune=True, skip_bad=True)
    bring_in(rig, one, prune=True, dry_run=True)
    assert set(states(rig).values()) == {"active"}
    bring_in(rig, one, prune=True)
    assert states(rig) == {"a": "active", "b": "cancelled", "c": "active"}
    bring_in(rig, both)
    assert states(rig) == {"a": "active", "b": "active", "c": "active"}


def test_what_was_done_by_hand_survives_another_import(rig):
    bring_in(rig, "@daily a\n@daily b\n")
    rig.edit("a", timeout="1h")
    cancel_jobs(rig.space, ["b"], kill=False)
    report = bring_in(rig, "@hourly a\n@daily b\n")
    spec = rig.space.job("a").spec
    assert (spec.cron, spec.timeout, states(rig)["b"]) == ("@hourly", 3_600_000, "cancelled")
    assert [note.line for note in report.warnings if "by hand" in note.message] == [1, 2]


def test_the_same_line_from_another_file_is_pointed_out(rig):
    bring_in(rig, "@daily a\n")
    assert "Both will run" in bring_in(rig, "@daily a\n", name="copy").warnings[0].message


@pytest.mark.parametrize(("user", "uid"), [("no-such-account", 0), ("root", 54321)])
def test_a_job_for_an_account_out_of_reach_is_refused(rig, monkeypatch, user, uid):
    monkeypatch.setattr(importing.os, "geteuid", lambda: uid)
    text = f"@daily {user} true\n"
    checked = bring_in(rig, text, dialect="system", dry_run=True)
    assert len(checked.changes) == len(checked.warnings) == 1
    assert user in bring_in(rig, text, dialect="system").errors[0].message
    assert states(rig) == {}


def test_anacrons_jobs_catch_up_but_only_within_their_hours(rig):
    bring_in(rig, "START_HOURS_RANGE=9-19\n7 0 weekly true\n", dialect="anacron")
    rig.jump("2027-01-05T21:00:00Z")
    rig.live("11h")
    assert rig.runs("weekly") == []
    rig.restart()
    rig.live("2h")
    (run,) = rig.runs("weekly")
    assert (run.trigger, run.started_at - run.slot) == ("catch_up", 2 * 86_400_000)


def test_a_variable_set_by_hand_outlasts_a_change_to_the_others(rig):
    bring_in(rig, "A=1\nB=1\n@daily a\n")
    rig.edit("a", env=["TOKEN=x"])
    bring_in(rig, "A=2\n@daily a\n")
    assert rig.space.job("a").spec.env == {"A": "2", "TOKEN": "x"}


def test_a_pause_outlasts_its_line_leaving_and_returning(rig):
    bring_in(rig, "@daily a\n")
    pause_jobs(rig.space, ["a"], None)
    bring_in(rig, "#@daily a\n", prune=True)
    bring_in(rig, "@daily a\n")
    assert states(rig) == {"a": "paused"}


def test_of_two_identical_lines_the_live_job_stays(rig):
    bring_in(rig, "@daily a\n@daily a\n")
    cancel_jobs(rig.space, ["a"], kill=False)
    bring_in(rig, "@daily a\n", prune=True)
    assert states(rig) == {"a": "cancelled", "a-2": "active"}


def test_later_pipes_undo_nothing_by_accident(cronwise):
    cronwise("import", "-", "--overlap", "skip", input="0 1 * * * true\n")
    cronwise("import", "-", input="0 1 * * * true\n")
    cronwise("import", "-", input="0 13 * * * true\n")
    assert "is empty" in cronwise("import", "-", "--prune", status=2).stderr
    jobs = [(job["cron"], job["overlap"]) for job in cronwise.json("list")]
    assert jobs == [("0 1 * * *", "skip"), ("0 13 * * *", "allow")]
    changed = cronwise("import", "-", input="0 1 * * * true\n0 14 * * * true\n").stdout
    assert '- cron = "0 13 * * *"' in changed


def test_another_accounts_crontab_stays_that_accounts(cronwise):
    spool = cronwise.folder / "var/spool/cron/crontabs"
    spool.mkdir(parents=True)
    text = "# DO NOT EDIT THIS FILE\n# (Cron version -- 3.0)\n@daily true\n"
    (spool / "nobody").write_text(text)
    for arguments in ([spool / "nobody"], ["-", "--user", "nobody"]):
        (job,) = cronwise.json("import", *arguments, "--dry-run", input=text)["jobs"]
        assert (job["user"], job["description"]) == ("nobody", None)
