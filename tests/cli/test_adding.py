import os

import pytest

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.names import check_name
from cronwise.operations.jobs.warnings import obstacles


def test_add_says_when_and_warns_of_what_would_stop_it(cronwise):
    done = cronwise(
        "add",
        "report",
        "--cron",
        "0 9 * * MON-fri",
        "--tz",
        "europe/berlin",
        "--",
        "no-such-tool",
        "x",
    )
    first, command, *times = done.stdout.splitlines()
    assert command == "  $ no-such-tool x"
    assert "at 09:00 on Monday to Friday (Europe/Berlin)" in first
    assert len(times) == 3 and all("09:00:00 CE" in line and " in " in line for line in times)
    assert "'no-such-tool' was not found" in done.stderr and "no daemon" in done.stderr


def test_every_option_reaches_the_json(cronwise):
    flags = """--every 1.5h --tz Asia/Tokyo --start 2090-01-01T09:00 --until 2091-01-01T09:00
        --jitter 500ms --priority HIGH --catch-up All --catch-up-window 2d --catch-up-limit 7
        --overlap queue --max-queued 3 --max-running 2 --timeout PT5M --kill-after 1 --cwd sub
        --env A=1=2 --env B= --shell bash --stdin words --description why --tag x --tag y"""
    job = cronwise.json("add", "job", *flags.split(), "--", "printf", "%s", "two words")
    assert job == cronwise.json("show", "1") == cronwise.json("list")[0]
    assert job.pop("next_run_at").startswith("2090-01-01T00:00:00")
    expected = {
        "id": 1,
        "name": "job",
        "state": "active",
        "last_status": None,
        "command": "printf %s 'two words'",
        "cron": None,
        "every": 5400,
        "at": None,
        "manual": False,
        "tz": "Asia/Tokyo",
        "jitter": 0.5,
        "priority": "high",
        "start": "2090-01-01T00:00:00Z",
        "until": "2091-01-01T00:00:00Z",
        "catch_up": "all",
        "catch_up_window": 172_800,
        "catch_up_limit": 7,
        "overlap": "queue",
        "max_queued": 3,
        "max_running": 2,
        "timeout": 300,
        "kill_after": 1,
        "cwd": str(cronwise.folder / "sub"),
        "shell": "bash",
        "stdin": "words",
        "env": {"PATH": cronwise.env["PATH"], "A": "1=2", "B": ""},
        "description": "why",
        "tag": ["x", "y"],
    }
    assert {key: job[key] for key in expected} == expected


def test_words_reach_the_program_exactly_as_given(cronwise):
    words = ["a b", "$HOME", "100%", "it's", "", "--json", "*", os.fsdecode(b"caf\xe9")]
    cronwise("add", "job", "--manual", "--", "printf", "<%s>", *words)
    shown = cronwise("run", "job", text=False).stdout
    assert shown == b"".join(b"<" + os.fsencode(word) + b">" for word in words)
    cronwise("add", "job", "--replace", "--manual", "--", "echo", r"C:\new\code")
    assert cronwise("run", "job").stdout == "C:\\new\\code\n"


@pytest.mark.parametrize(
    ("zone", "stored"),
    [("Asia/Kolkata", "Asia/Kolkata"), (":America/Lima", "America/Lima"), ("XYZ-5:30", "local")],
)
def test_the_zone_is_the_systems(cronwise, zone, stored):
    job = cronwise.json("add", "job", "--cron", "30 10 * * *", "true", env={"TZ": zone})
    assert job["tz"] == stored
    assert job["next_run_at"].endswith("15:30:00Z" if "Lima" in zone else "05:00:00Z")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["job", "true"], "a schedule is needed"),
        (["job", "--manual"], "COMMAND is missing"),
        (["job", "--manual", " "], "empty"),
        (["job", "--manual", "ls", "-la"], "put -- before the command"),
        (["job", "--manual", "tar", "--directory", "/"], "put -- before the command"),
        (["job", "--manual", "--timezone=UTC", "true"], "options: --tz)"),
        (["job", "true", "--every"], "See `cronwise add --help`"),
        (["job", "--manual", "echo", "hi"], "needs --"),
        (["job", "0 2 * * *", "ls"], "--cron '0 2 * * *'"),
        (["job", "--cron", "0", "2", "a.txt", "--", "ls"], "in quotes: --cron"),
        (["job", "--manual", "--shell", "python3", "--", "ls", "-l"], "one quoted line"),
        (["job", "--manual", "--in", "1s", "true"], "--in and --manual are different"),
        (["job", "--every", "99ms", "true"], "--every: '99ms' is too short"),
        (["job", "--at", "2020-01-01", "true"], "in the past"),
        (["job", "--cron", "0 0 30 2 *", "true"], "never fires"),
        (
            ["job", "--manual", "--priority", "top", "true"],
            "lowest, low, medium, high, critical or inherit",
        ),
        (["job", "--manual", "--timout", "1s", "true"], "--timeout"),
        (["job", "--manual", "--env", "A", "true"], "NAME=VALUE"),
        (["job", "--manual", "x" * 70_000], "limit of 65,536 bytes"),
        (["my job", "--manual", "true"], "letters, digits"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(cronwise, arguments, words):
    done = cronwise("add", *arguments, status=2)
    assert words in done.stderr and done.stderr.count("\n") == 1 and not done.stdout
    assert cronwise.json("list", "--all") == []


@pytest.mark.parametrize("name", ["a", "db.backup_2-b", "2am", "sauvegarde-été", "备份", "बैकअप"])
def test_good_names(name):
    assert check_name(name) == name


@pytest.mark.parametrize("name", ["", "42", "٤٢", "a/b", "[x]", "-x", "..", "a\x1b[2J", "x" * 101])
def test_bad_names(name):
    with pytest.raises(BadInput):
        check_name(name)


def test_a_name_is_found_however_its_accents_were_composed(rig):
    assert rig.add("cafe\u0301", manual=True).id == rig.space.job("caf\u00e9").id


def test_a_name_in_use_needs_replace_unless_the_job_has_ended(cronwise):
    cronwise("add", "job", "--manual", "--timeout", "5s", "echo one")
    cronwise("run", "job")
    assert "--replace" in cronwise("add", "job", "--manual", "echo two", status=2).stderr
    replaced = cronwise.json("add", "job", "--replace", "--every", "1h", "echo two")
    assert (replaced["id"], replaced["timeout"], replaced["last_status"]) == (1, None, "succeeded")
    cronwise("cancel", "job")
    assert cronwise.json("add", "job", "--manual", "echo three")["state"] == "active"


def test_edit_changes_only_what_is_named(cronwise):
    flags = "--every 1h --timeout 5s --env A=1 --env B=2 --tag x"
    before = cronwise.json("add", "job", *flags.split(), "true")
    flags = "--name other --env C=3 --unset env.A --timeout none --tag y"
    after = cronwise.json("edit", "job", *flags.split(), "--", "ls", "-l", env={"PATH": "/bin"})
    assert {key: value for key, value in after.items() if value != before[key]} == {
        "name": "other",
        "command": "ls -l",
        "timeout": None,
        "env": {"PATH": cronwise.env["PATH"], "B": "2", "C": "3"},
        "tag": ["x", "y"],
    }
    rescheduled = cronwise.json("edit", "other", "--cron", "@daily")
    assert (rescheduled["cron"], rescheduled["every"]) == ("@daily", None)
    assert "nothing to change" in cronwise("edit", "other", status=2).stderr


@pytest.mark.parametrize(
    ("command", "warned"),
    [
        ("cd /tmp && nope", False),
        ("A=1 ls | nope", False),
        ("$TOOL x", False),
        ("f() { :; }; f", False),
        ("echo 'unclosed", False),
        ("A=1 nope;ls", True),
        ("./nope.sh", True),
        ("/etc/passwd", True),
    ],
)
def test_the_program_is_checked_only_where_that_is_certain(command, warned):
    assert any(obstacles(JobSpec(command=command, cwd="/"))) == warned
