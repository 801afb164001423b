import os
import subprocess
import sys
from pathlib import Path

import pytest

from cronwise.host.accounts import own_name
from support.product import PROGRAM
from support.terminal import on_terminal


@pytest.fixture
def shell(cronwise):
    """Runs a script with the link first on PATH, and nothing else named crontab within reach."""
    folder = cronwise.scratch / "bin"
    folder.mkdir()
    (folder / "crontab").symlink_to(PROGRAM)
    (folder / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (folder / "python").chmod(0o755)

    def run(script):
        env = cronwise.env | {"PATH": str(folder)}
        return subprocess.run(
            ["/bin/sh", "-c", script], env=env, cwd=cronwise.folder, capture_output=True, text=True
        )

    return run


def jobs(cronwise):
    return {job["command"]: job["id"] for job in cronwise.json("list")}


def editor(script):
    return {"EDITOR": f"sh -c '{script}' editor"}


def test_the_usual_one_liner_through_the_link(cronwise, shell):
    empty = shell("crontab -l")
    assert (empty.returncode, empty.stdout, empty.stderr) == (
        1,
        "",
        f"no crontab for {own_name()}\n",
    )
    for word in ("one", "two"):
        assert shell(f"(crontab -l; echo '@daily echo {word}') | crontab -").stdout == ""
    assert shell("crontab -l").stdout == "@daily echo one\n@daily echo two\n"
    assert jobs(cronwise) == {"echo one": 1, "echo two": 2}
    assert shell("crontab -x").returncode == shell("crontab missing").returncode == 1


def test_python_crontab_adds_lists_and_removes_a_job(cronwise, shell):
    def client(code):
        start = "import crontab; assert '/bin/crontab' in crontab.CRON_COMMAND"
        (cronwise.folder / "client.py").write_text(
            f"{start}\nwith crontab.CronTab(user=True) as tab:\n {code}"
        )
        done = shell("python client.py")
        assert done.returncode == 0, done.stderr
        return done.stdout

    client("tab.new('echo hi', comment='greeting').minute.every(5)")
    assert [job["cron"] for job in cronwise.json("list")] == ["*/5 * * * *"]
    assert client("print([job.command for job in tab])") == "['echo hi']\n"
    client("tab.remove_all(comment='greeting')")
    assert cronwise.json("list") == []


def test_the_text_comes_back_byte_for_byte(cronwise):
    text = b"\xef\xbb\xbf# caf\xe9\r\n\t@daily  true"
    cronwise("crontab", input=text)
    assert cronwise("crontab", "-l", text=False).stdout == text


def test_it_touches_only_its_own_jobs_and_unchanged_lines_keep_their_history(cronwise):
    cronwise("add", "mine", "--manual", "by hand")
    cronwise("import", "-", input="@daily imported")
    cronwise("crontab", "-", input="@daily echo a\n@daily echo b\n")
    cronwise("run", "echo-b")
    cronwise("crontab", "-", input="@daily echo c\n@daily echo b\n")
    assert jobs(cronwise) == {"by hand": 1, "imported": 2, "echo b": 4, "echo c": 5}
    assert len(cronwise.runs("echo-b")) == 1
    cronwise("crontab", "-ri", input="n\n")
    assert len(jobs(cronwise)) == 4
    cronwise("crontab", "-r")
    assert jobs(cronwise) == {"by hand": 1, "imported": 2}
    assert "no crontab for" in cronwise("crontab", "-r", status=1).stderr


def test_a_bad_file_is_not_installed(cronwise):
    cronwise("crontab", "-", input="@daily good\n")
    for flags in (["-"], ["-T", "-"]):
        assert "line 2" in cronwise("crontab", *flags, input="@daily a\nbad\n", status=1).stderr
    cronwise("crontab", "-T", "-", input="@daily only checked\n")
    assert cronwise("crontab", "-l").stdout == "@daily good\n"


def test_editing_prefers_visual(cronwise):
    visual = {"VISUAL": editor('echo @daily seen >>"$1"')["EDITOR"], "EDITOR": "false"}
    cronwise("crontab", "-e", env=visual)
    assert "no changes" in cronwise("crontab", "-e", env={"EDITOR": "true"}).stderr
    assert jobs(cronwise) == {"seen": 1}
    assert not list(cronwise.home.glob("crontab.*"))


@pytest.mark.parametrize(
    "script",
    [
        'echo precious >>"$1"',
        'echo @daily precious >>"$1"; exit 3',
        'echo @daily precious >>"$1"; echo @daily other | cronwise crontab -',
    ],
)
def test_a_rejected_edit_is_kept(cronwise, script):
    done = cronwise("crontab", "-e", env=editor(script), status=1)
    kept = Path(done.stderr.partition("kept in ")[2].splitlines()[0])
    assert "precious" in kept.read_text()
    assert "precious" not in jobs(cronwise)


def test_on_a_terminal_a_rejected_edit_can_be_mended(cronwise):
    fix = editor('if [ -s "$1" ]; then sed -i s/dayly/daily/ "$1"; else echo @dayly a >"$1"; fi')
    assert "edit it again?" in on_terminal(cronwise, "crontab", "-e", env=fix, typed=b"y\n")
    assert jobs(cronwise) == {"a": 1}


def test_another_accounts_crontab_is_for_root(cronwise):
    if os.geteuid() != 0:
        assert "must be privileged" in cronwise("crontab", "-u", "root", "-l", status=1).stderr
        return
    cronwise("crontab", "-u", "nobody", "-", input="@daily true\n")
    assert [job["user"] for job in cronwise.json("list")] == ["nobody"]
    cronwise("crontab", "-l", status=1)
