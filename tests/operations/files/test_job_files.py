import pytest

from cronwise.operations.files.importing import apply_job_file
from cronwise.operations.files.inputs import Input
from cronwise.operations.files.storing import ImportOptions
from cronwise.operations.jobs.define import edit_job
from cronwise.operations.jobs.lifecycle import pause_jobs
from support.etc import import_crontab

TEXT = """
[defaults]
tz = "Europe/Berlin"
timeout = "1h"
env = { SHARED = "yes" }

[jobs.backup]
command = ["restic", "backup", "my docs"]
cron = "0 2 * * *"
env = { PORT = 8080 }

[jobs."db.probe"]
command = "true"
every = 90
cwd = "data"
timeout = 5
start = 2027-02-01T09:00:00
"""


def apply(rig, text, name="/repo/jobs.toml", **manner):
    data = text.encode() if isinstance(text, str) else text
    return apply_job_file(rig.space, Input(name, name, "/repo", data), ImportOptions(**manner))


def actions(report):
    assert not report.errors
    return {change.job.name: change.action for change in report.changes}


def test_the_result_does_not_depend_on_the_caller(cronwise):
    (cronwise.folder / "repo").mkdir()
    (cronwise.folder / "repo/jobs.toml").write_text(TEXT.replace("2027", "2090"))
    shown = cronwise("apply", "repo/jobs.toml", "--dry-run").stdout
    assert "+ backup" in shown and '+ cron = "0 2 * * *"' in shown
    assert cronwise.json("list") == []
    cronwise("apply", "repo/jobs.toml", env={"TZ": "Asia/Tokyo"})
    backup, probe = cronwise.json("list")
    assert backup["command"] == "restic backup 'my docs'"
    assert (backup["env"], backup["timeout"]) == ({"SHARED": "yes", "PORT": "8080"}, 3600)
    assert (backup["cwd"], probe["cwd"]) == (
        f"{cronwise.folder}/repo",
        f"{cronwise.folder}/repo/data",
    )
    assert (probe["timeout"], probe["next_run_at"]) == (5, "2090-02-01T08:00:00Z")

    cronwise("edit", "backup", "--timeout", "2h")
    done = cronwise("apply", str(cronwise.folder / "repo/../repo/jobs.toml"))
    assert done.stdout.splitlines() == [
        "~ backup",
        '    - timeout = "2h"',
        '    + timeout = "1h"',
        "1 changed, 1 unchanged.",
    ]
    assert "'backup' was edited by hand" in done.stderr


def test_an_unchanged_job_keeps_its_cursor(rig):
    apply(rig, TEXT)
    before = rig.space.job("backup")
    rig.jump("3d")
    assert actions(apply(rig, TEXT.replace("90", "30"))) == {
        "backup": "unchanged",
        "db.probe": "changed",
    }
    assert rig.space.job("backup") == before


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace(" = ", "\t=\t").strip().encode(),
        TEXT.replace("timeout", "Timeout").replace("[defaults]", "[DEFAULTS]").encode(),
        TEXT.replace("Europe/Berlin", "europe/berlin").replace('"1h"', '"60 Minutes"').encode(),
    ],
)
def test_a_file_is_read_however_it_was_saved(rig, saved):
    apply(rig, TEXT)
    assert set(actions(apply(rig, saved)).values()) == {"unchanged"}


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (
            '[jobs.x]\ncommand="a"\ntimout=1',
            "job 'x': unknown key 'timout'. Did you mean 'timeout'?",
        ),
        ('[jobs.x]\ncommand="a"\nevery="1ms"', "job 'x': every: '1ms' is too short"),
        ('[jobs.x]\ncommand="a"\ncron="0 0 30 2 *"', "job 'x': '0 0 30 2 *' never fires"),
        ('[jobs.x]\ncommand="a"', "a schedule is needed"),
        ('[jobs.x]\ncommand="a"\ncron="0 0 30 2 *"\nstart=2027-01-01', "never fires"),
        ('[jobs.x]\ncommand="a"\nschedule="@daily"', "'cron' or 'every'"),
        ("[jobs.x]\nmanual=true", "no command"),
        ('[jobs.x.y]\ncommand="a"', "needs quotes"),
        ('[jobs.7]\ncommand="a"', "taken for an id"),
        ("[job.x]", "Did you mean 'jobs'?"),
    ],
)
def test_one_mistake_is_named_and_nothing_changes(rig, extra, words):
    (error,) = apply(rig, f"{TEXT}\n{extra}").errors
    assert words in error.message
    assert rig.space.store.jobs.all(ended_too=True) == []


def test_prune_takes_only_what_came_from_this_file(rig):
    rig.add("by-hand", manual=True)
    apply(rig, '[jobs.other]\ncommand="a"\nmanual=true', name="/repo/other.toml")
    import_crontab(
        rig.space, Input("tab", "tab", "/", b"@daily backup"), None, {}, None, ImportOptions()
    )
    apply(rig, TEXT)
    report = apply(rig, "[jobs]", prune=True)
    assert [job.name for job in report.missing] == ["db.probe"]
    assert [job.name for job in rig.space.store.jobs.all(False)] == ["backup", "by-hand", "other"]


def test_a_one_time_job_runs_once_however_often_the_file_is_applied(rig):
    text = '[jobs.a]\ncommand="x"\nin="1h"\n[jobs.b]\ncommand="x"\nat=2027-01-04T01:00:00Z'
    for _ in range(4):
        assert not apply(rig, text).errors
        rig.live("40m")
    assert sorted(job for job, _ in rig.started) == ["a", "b"]
    late = apply(rig, text.replace("jobs.b", "jobs.c"))
    assert "in the past" in late.warnings[0].message and not late.errors


def test_a_pause_by_hand_holds_until_the_file_says_otherwise(rig):
    apply(rig, TEXT)
    pause_jobs(rig.space, ["db.probe"], None)
    assert "stays paused" in apply(rig, TEXT).warnings[0].message
    assert actions(apply(rig, TEXT + "paused = false"))["db.probe"] == "changed"
    assert rig.space.job("db.probe").state == "active"


def test_a_job_whose_end_is_moved_into_the_past_ends(rig):
    text = '[jobs.a]\ncommand="true"\nevery="1h"\n'
    apply(rig, text)
    assert apply(rig, text + "until=2020-01-01").missing == []
    assert rig.space.job("a").state == "cancelled"
    apply(rig, text)
    assert rig.space.job("a").state == "active"


def test_a_job_renamed_by_hand_is_not_doubled(rig):
    text = '[jobs.a]\ncommand="true"\nevery="1h"\n'
    apply(rig, text)
    edit_job(rig.space, "a", {}, [], "b", rig.caller)
    assert "renamed 'b' by hand" in apply(rig, text).warnings[0].message
    edit_job(rig.space, "a", {}, [], "c", rig.caller)
    assert not apply(rig, text.replace("jobs.a", "jobs.c")).warnings
    assert [(job.id, job.name) for job in rig.space.store.jobs.all(True)] == [(1, "c")]


@pytest.mark.one_machine_only("warnings about local files")
def test_it_warns_of_what_would_fail_and_of_taking_another_files_job(rig):
    assert "'/repo/data' does not exist" in apply(rig, TEXT).warnings[-1].message
    assert "did not come from this file" in apply(rig, TEXT, "/repo/b.toml").warnings[0].message


def test_none_takes_back_a_default(rig):
    apply(rig, TEXT.replace("timeout = 5", 'timeout = "none"'))
    assert rig.space.job("db.probe").spec.timeout is None


def test_words_keep_their_series_when_applied_again_and_no_variable_is_copied(rig):
    text = "[defaults]\nevery = '1h'\n[jobs.a]\ncommand = 'true'\nevery = 'other friday at 4pm'\n"
    text += "[jobs.b]\ncommand = 'true'\nevery = '1d'\nat = 09:00:00\n"
    apply(rig, text)
    assert rig.space.job("b").spec.cron == "0 9 * * *"
    rig.live("8d")
    assert actions(apply(rig, text)) == {"a": "unchanged", "b": "unchanged"}
    (error,) = apply(rig, text.replace("other", "second")).errors
    assert "job 'a': every: 'second friday at 4pm' is ambiguous" in error.message
    (error,) = apply(rig, text + "env = ['PATH']").errors
    assert "NAME=VALUE" in error.message
