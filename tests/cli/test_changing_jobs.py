"""Editing in an editor, undoing, copying, and acting on many jobs."""

import re
from pathlib import Path

import pytest

from cronwise.core.errors import CronwiseError
from cronwise.operations.jobs.undo import undo_change
from support.terminal import on_terminal, without_colour


def edit_with(cronwise, *turns, typed=b""):
    """Each turn is a shell command, which gets the file as $1 when the editor is next opened."""
    script = cronwise.folder / "editor"
    arms = "".join(f"{number}) {turn} ;;\n" for number, turn in enumerate(turns, 1))
    script.write_text(
        f'echo >>turns; cp "$1" seen\ncase $(wc -l <turns) in\n{arms}*) exit 9 ;;\nesac\n'
    )
    (cronwise.folder / "turns").unlink(missing_ok=True)
    shown = on_terminal(cronwise, "edit", "job", env={"VISUAL": f"sh {script}"}, typed=typed)
    assert len(cronwise.lines("turns")) == len(turns), shown
    return without_colour(shown)


def options(cronwise, *keys, job="job"):
    shown = cronwise.json("show", job)
    return [shown[key] for key in keys]


def test_a_rejected_edit_is_opened_again_and_what_changed_is_shown(cronwise):
    url = "ntfy://me:hunter2@localhost/topic"
    cronwise("add", "job", "--every", "1h", "--timeout", "5m", "--notify", url, "echo old")
    (next_run,) = options(cronwise, "next_run_at")
    shown = edit_with(
        cronwise,
        """sed -i 's/echo old/echo new/; s/"5m"/"soon"/; s/jobs.job/jobs.renamed/' "$1" """,
        """sed -i 's/soon/10m/' "$1" """,
    )
    reopened = "\n".join(cronwise.lines("seen"))
    assert re.search("NOT SAVED: .*timeout.*'soon'", reopened) and "echo new" in reopened
    assert '- timeout = "5m"\n  + timeout = "10m"' in shown and '+ name = "renamed"' in shown
    found = options(cronwise, "command", "timeout", "next_run_at", job="renamed")
    assert found == ["echo new", 600, next_run]
    assert url in cronwise("export", "--credentials").stdout
    assert not list(cronwise.home.glob("edit-*"))


def test_an_edit_that_is_given_up_is_kept_and_changes_nothing(cronwise):
    cronwise("add", "job", "--manual", "true")
    assert "Nothing was changed" in edit_with(cronwise, ":")
    for turns in (["""echo 'much = work [' >>"$1" """, ":"], ["""echo '# much' >>"$1"; false"""]):
        path = Path(re.search(r"kept in (\S+)", edit_with(cronwise, *turns))[1])
        assert "much" in path.read_text() and path.stat().st_mode & 0o077 == 0
    assert [event["event"] for event in cronwise.json("events", "job")] == ["job.added"]
    assert "nothing to change" in cronwise("edit", "job", status=2).stderr  # Without a terminal.


def test_an_option_below_the_variables_or_a_removed_job_loses_no_edit(cronwise):
    cronwise("add", "job", "--manual", "true")
    shown = edit_with(
        cronwise, """echo 'timeout = "5m"' >>"$1" """, "cronwise rm job -y; echo >>$1"
    )
    assert "makes it a variable" in shown and "'job' was removed" in shown
    assert "5m" in Path(re.search(r"kept in (\S+)", shown)[1]).read_text()


def test_an_edit_warns_when_it_ends_a_series_and_keeps_a_password_out_of_events(cronwise):
    cronwise("add", "job", "--every", "day at 2", "true")
    done = cronwise("edit", "job", "--at", "9:00", "--env", "DB_PASSWORD=hunter2")
    assert "runs only once" in done.stderr
    told = cronwise("report").stdout + cronwise("events", "--json").stdout
    assert "DB_PASSWORD" in told and "hunter2" not in told


def test_a_change_that_someone_made_meanwhile_is_not_overwritten(cronwise):
    cronwise("add", "job", "--manual", "--timeout", "5m", "true")
    edit_with(cronwise, """cronwise edit job --retries 2 --env A=1; sed -i s/5m/6m/ "$1" """)
    assert options(cronwise, "timeout", "retries") == [360, 2]
    assert options(cronwise, "env")[0]["A"] == "1"

    both = """cronwise edit job --timeout {}; sed -i 's/^timeout.*/timeout = "9m"/' "$1" """
    shown = edit_with(cronwise, both.format("7m"), typed=b"n\n")
    assert "someone set timeout to '7m'" in shown and "kept in" in shown
    assert options(cronwise, "timeout") == [420]
    edit_with(cronwise, both.format("8m"), typed=b"y\n")
    assert options(cronwise, "timeout") == [540]


def test_undo_shows_what_it_changed_until_nothing_is_left(cronwise):
    cronwise("add", "job", "--cron", "0 2 * * *", "true")
    assert '+ cron = "0 3 * * *"' in cronwise("edit", "job", "--cron", "0 3 * * *").stdout
    assert '+ cron = "0 2 * * *"' in cronwise("undo", "job").stdout
    assert "no earlier definition" in cronwise("undo", "job", status=1).stderr


def test_undo_goes_further_back_each_time_and_survives_pruning(rig):
    def undo():
        rig.prune()
        return undo_change(rig.space, "job", rig.caller).after.spec.retries

    rig.add("job", cron="@hourly")
    rig.live("1h")  # This run keeps the first revision, long after the ones that follow it.
    for retries in range(1, 31):
        rig.edit("job", retries=retries)
    rig.live("1h")
    assert [undo(), undo()] == [29, 28]
    rig.edit("job", retries=100)
    assert [undo() for _ in range(18)] == list(range(28, 10, -1))
    with pytest.raises(CronwiseError, match="no earlier"):
        undo()


def test_a_copy_differs_only_where_it_is_told_to(cronwise):
    first = ("--cron", "0 2 * * *", "--timeout", "1h", "--retries", "2", "--cwd", "/", "true")
    cronwise("add", "job", "--env", "A=1", "--skip", "2099-01-01", *first)
    original = cronwise.json("show", "job")
    copy = cronwise.json("add", "copy", "--like", "job", "--env", "B=2", "--timeout", "none")
    assert {key for key in copy if copy[key] != original[key]} == {"id", "name", "env", "timeout"}
    assert copy["env"] == original["env"] | {"B": "2"}
    other = cronwise.json("add", "other", "--like", "job", "--in", "1h", "date")
    assert [other[key] for key in ("cron", "skip", "command", "retries")] == [None, [], "date", 2]
    assert cronwise.json("show", "job") == original


def test_many_jobs_at_once(cronwise):
    def names(*arguments):
        return [job["name"] for job in cronwise.json(*arguments)]

    (cronwise.folder / "jobs.toml").write_text(
        '[defaults]\ncommand = "true"\ncron = "@daily"\n[jobs.db-a]\ntag = "work"\n'
        '[jobs.db-b]\ngroup = "big"\n[jobs.mail]\ntag = "work"\n[jobs.old]\n'
    )
    cronwise("apply", "jobs.toml")
    assert names("disable", "db-*", "--tag", "work") == ["db-a"]
    assert names("cancel", "o?d") == ["old"]
    paused = cronwise.json("pause", "--all", "--until", "2099-01-01 08:00")
    until = "2099-01-01T08:00:00Z"
    assert {job["name"]: job["paused_until"] for job in paused} == {"db-b": until, "mail": until}
    assert names("enable", "--group", "big") == ["db-b"]
    assert names("resume", "--all") == ["db-a", "mail"]
    assert cronwise("resume", "--all").stdout == "Resumed no job.\n"
    for wrong in (["pause"], ["pause", "db-*", "x*"], ["rm", "--tag", "x", "-y"], ["rm", "--all"]):
        cronwise(*wrong, status=2)
    assert {job["state"] for job in cronwise.json("ls")} == {"active"}
    assert names("rm", "*d*", "--yes") == ["db-a", "db-b", "old"]


@pytest.mark.parametrize(
    "guess, hint",
    [
        ("stop job", "cronwise kill JOB"),
        ("start job", "cronwise run JOB"),
        ("rename a b", "edit JOB --name"),
        ("service restart", "service install"),
        ("status job", "cronwise show JOB"),
        ("lsit", "Did you mean 'list'"),
        ("add job --every 1h --timout 5m true", "--timeout"),
        ("edit job --retires=2", "--retries"),
    ],
)
def test_a_wrong_guess_leads_to_the_right_command(cronwise, guess, hint):
    assert hint in cronwise(*guess.split(), status=2).stderr


def test_help_begins_with_examples_and_common_options_and_leaves_out_aliases(cronwise):
    text = cronwise("add", "--help").stdout
    order = [text.index(part) for part in ("Examples:", "  --every", "  --timeout", "  --rrule")]
    assert order == sorted(order)
    assert not re.search(r"(?m)^  (ls|rm|history) ", cronwise("--help").stdout)
    assert cronwise("history", "--help").stdout == cronwise("runs", "--help").stdout
