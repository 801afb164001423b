import email
import email.policy
import os
import pwd
import sqlite3
from contextlib import closing

import pytest

from cronwise.host.accounts import find_sendmail, own_name
from support.waiting import unavailable, wait_for


def run_line(cronwise, text, *flags, status=0):
    (job,) = cronwise.json("import", "-", *flags, input=text)["jobs"]
    return cronwise(
        "run", job["name"], status=status, text=False, env={"OF_THE_DAEMON": "1"}
    ).stdout


@pytest.fixture
def mailbox(cronwise):
    """A sendmail of our own, first on PATH. Returns a function that gives the mail so far."""
    box, program = cronwise.scratch / "mail", cronwise.scratch / "bin/sendmail"
    for folder in (box, program.parent):
        folder.mkdir()
    program.write_text(
        f"#!/bin/sh\n[ -e {box}/refuse ] && exit 75\n"
        f"{{ echo X-Arguments: $2 $3; cat; }} >{box}/$$\n"
        f"mv {box}/$$ {box}/$$.eml\n"
    )
    program.chmod(0o755)
    cronwise.env["PATH"] = f"{program.parent}:{cronwise.env['PATH']}"

    def read():
        wait_for(lambda: not cronwise.runners(), "the runner to finish its mail")
        policy = email.policy.default
        return [
            email.message_from_bytes(path.read_bytes(), policy=policy) for path in box.glob("*.eml")
        ]

    return read


def test_percent_input_and_odd_bytes_reach_the_job(cronwise, mailbox):
    assert (
        run_line(cronwise, b"@daily echo caf\xe9 5\\%; sort%pear%apple")
        == b"caf\xe9 5%\napple\npear\n"
    )


def test_it_starts_at_home_with_crons_environment(cronwise, mailbox):
    lines = run_line(cronwise, "A=$B\nLOGNAME=other\n@daily env").decode().splitlines()
    not_crons = ("CRONWISE_", "TRACEPARENT", "_=", "SHLVL")
    seen = dict(line.split("=", 1) for line in lines if not line.startswith(not_crons))
    home, name = cronwise.env["HOME"], own_name()
    assert seen == {
        "A": "$B",
        "HOME": home,
        "PWD": home,
        "LOGNAME": name,
        "USER": name,
        "PATH": "/usr/bin:/bin",
        "SHELL": "/bin/sh",
    }


def test_a_job_runs_as_its_account(cronwise, mailbox):
    if os.geteuid() != 0:
        unavailable("only root can run a job as another account")
    account = pwd.getpwnam("daemon")
    text = 'MAILTO=""\n@daily daemon id -u; id -G; echo $HOME $PWD $USER >/dev/stderr'
    groups = " ".join(map(str, os.getgrouplist("daemon", account.pw_gid)))
    expected = [str(account.pw_uid), groups, f"{account.pw_dir} {account.pw_dir} daemon"]
    assert run_line(cronwise, text, "--format", "system").decode().splitlines() == expected
    assert (
        "no account" in cronwise("add", "x", "--manual", "--user", "nemo", "true", status=2).stderr
    )


def test_a_job_whose_account_has_gone_does_not_run_as_ours(cronwise):
    cronwise("add", "job", "--manual", "--user", own_name(), "touch ran")
    with closing(sqlite3.connect(cronwise.home / "cronwise.db")) as db, db:
        db.execute("UPDATE revisions SET definition = json_set(definition, '$.user', 'nemo')")
    assert "no account 'nemo'" in cronwise("run", "job", status=125).stderr
    assert not (cronwise.folder / "ran").exists()


@pytest.mark.parametrize(
    ("text", "status", "recipient"),
    [
        ("@daily echo words", 0, own_name()),
        ("MAILTO=a@b.test\n@daily echo words >&2", 0, "a@b.test"),
        ("@daily -n echo words; false", 1, own_name()),
        ("@daily -n echo words", 0, None),
        ('MAILTO=""\n@daily echo words', 0, None),
        ("@daily true", 0, None),
    ],
)
def test_output_is_mailed_as_by_cron(cronwise, mailbox, text, status, recipient):
    run_line(cronwise, text, status=status)
    expected = [(recipient, "words\n")] if recipient else []
    assert [(mail["To"], mail.get_content()) for mail in mailbox()] == expected


def test_a_users_text_stays_text_in_the_headers(cronwise, mailbox):
    command = "echo é .\necho 'Bcc: x@y.test'"
    flags = ["--mail-to", "a@b.test", "--env", "MAILFROM=me@b.test\nBcc: z@y.test"]
    cronwise("add", "été", "--manual", *flags, command)
    cronwise("run", "été")
    (mail,) = mailbox()
    assert (
        mail["Subject"].endswith(command.replace("\n", "\\n")) and mail["X-Cronwise-Job"] == "été"
    )
    assert mail["Bcc"] is None and mail["X-Arguments"] == "-i -t"


def test_mail_that_fails_is_on_record(cronwise, mailbox):
    (cronwise.scratch / "mail/refuse").touch()
    run_line(cronwise, "@daily echo words")
    assert mailbox() == []
    (run,) = cronwise.runs()
    assert run["status"] == "succeeded" and run["reason"].endswith("sendmail ended with exit 75")


def test_mailto_without_sendmail_is_warned_of(cronwise):
    warnings = cronwise.json("import", "-", "--dry-run", input="MAILTO=a@b.test\n@daily true")[
        "warnings"
    ]
    assert [warning["line"] for warning in warnings] == ([] if find_sendmail() else [1])
