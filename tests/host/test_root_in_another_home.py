"""Root runs the command, and the home belongs to `nobody`."""

import os
import pwd
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from support.product import Product
from support.release import CURRENT, copy_code
from support.waiting import unavailable

NOBODY = pwd.getpwnam("nobody")
WHO = "echo $(id -u) $(id -G) $USER $LOGNAME $HOME; grep ^Uid /proc/self/status"


@pytest.fixture
def sudo():
    """`scratch/home` is the owner's, and `folder`, where commands run, is root's alone."""
    if os.geteuid() != 0:
        unavailable("only root can act as another account")
    # Others cannot enter pytest's own folders.
    with tempfile.TemporaryDirectory() as scratch, closing(Product(Path(scratch))) as product:
        os.chmod(scratch, 0o755)
        product.folder.chmod(0o700)
        os.chown(product.env["HOME"], NOBODY.pw_uid, NOBODY.pw_gid)
        product.home = product.scratch / "home/new/cronwise"
        product.env["CRONWISE_HOME"] = str(product.home)
        yield product


def install(sudo, folder):
    """Use a copy of cronwise in this folder, with a Python that the owner can run."""
    probe = f"import sys; assert sys.version_info[:2] == {sys.version_info[:2]}"
    for python in (sys.executable, "/usr/bin/python3"):
        as_owner = ["setpriv", f"--reuid={NOBODY.pw_uid}", "sh", "-c", '"$0" -c "$1"']
        if not subprocess.run([*as_owner, python, probe], capture_output=True).returncode:
            copy_code(CURRENT, folder / "cronwise")
            sudo.prefix = [python]
            sudo.env["PYTHONPATH"] = os.pathsep.join([str(folder), *sys.path])
            return
    unavailable("no Python of this version can be run by another account")


def owners(folder):
    return {path.lstat().st_uid for path in folder.rglob("*")}


def test_jobs_run_as_the_owner_with_and_without_a_daemon(sudo):
    install(sudo, sudo.scratch)
    sudo("add", "job", "--manual", "--cwd", "/", WHO)
    uid, gid = str(NOBODY.pw_uid), str(NOBODY.pw_gid)
    expected = [uid, gid, "nobody", "nobody", NOBODY.pw_dir, "Uid:", *[uid] * 4]
    assert sudo("run", "job").stdout.split() == expected
    daemon = sudo.daemon()
    assert "\t".join(["Uid:", *[uid] * 4]) in Path(f"/proc/{daemon.pid}/status").read_text()
    assert sudo("run", "job", "--wait").stdout.split() == expected
    assert daemon.stop() == 0
    assert {event["by"] for event in sudo.json("events") if "by" in event} == {"root"}
    assert owners(sudo.scratch / "home") == {NOBODY.pw_uid}


def test_a_kept_home_variable_works_for_a_uid_with_no_account(sudo):
    install(sudo, sudo.scratch)
    home = sudo.scratch / "home"
    os.chown(home, 54321, 0)
    del sudo.env["CRONWISE_HOME"]
    sudo("add", "job", "--manual", "--cwd", "/", WHO)
    assert sudo("run", "job").stdout.split()[:5] == [*["54321"] * 4, str(home)]
    assert (home / ".local/share/cronwise/cronwise.db").exists() and owners(home) == {54321}


def test_an_installation_that_only_root_can_read_does_all_but_start_jobs(sudo):
    install(sudo, sudo.folder)
    sudo("add", "job", "--cron", "0 0 L * *", "true")
    assert "cronwise_runs_total" in sudo("metrics").stdout
    for arguments in (["run", "job"], ["daemon"]):
        assert "cannot read" in sudo(*arguments, status=1).stderr
    assert sudo.runs("job") == []


def test_files_that_root_names_are_reached_as_root(sudo):
    (sudo.folder / "jobs.toml").write_text('[jobs.job]\ncommand = "true"\nmanual = true')
    sudo("apply", "jobs.toml")
    sudo("backup", "copy.db")
    assert sudo.json("restore", "copy.db")["jobs"] == 1
    assert owners(sudo.folder) == {0} and owners(sudo.scratch / "home") == {NOBODY.pw_uid}


def test_a_link_in_the_owners_folder_leads_only_where_the_owner_may_go(sudo):
    (sudo.folder / "crontab").write_text("@daily true\n")
    (link := sudo.scratch / "home/link").symlink_to(sudo.folder)
    for arguments in (["import", link / "crontab"], ["backup", link / "copy.db"]):
        assert "Permission denied" in sudo(*arguments, status=2).stderr
    assert os.listdir(sudo.folder) == ["crontab"]


def test_roots_database_stays_roots_in_a_folder_of_another_account(sudo):
    sudo.home.mkdir(parents=True)
    sudo("add", "job", "--manual", "id -u")
    os.chown(sudo.home, NOBODY.pw_uid, NOBODY.pw_gid)
    assert sudo("run", "job").stdout == "0\n"


def test_a_daemon_loads_roots_file_and_runs_its_jobs_as_the_owner(sudo):
    install(sudo, sudo.scratch)
    (sudo.folder / "jobs.toml").write_text(f'[jobs.j]\ncommand = "{WHO}"\nmanual = true\ncwd = "/"')
    daemon = sudo.daemon("--load", "jobs.toml")
    assert sudo("run", "j", "--wait").stdout.split()[-4:] == [str(NOBODY.pw_uid)] * 4
    daemon.send_signal(signal.SIGHUP)
    daemon.wait_to_say("1 unchanged")
    assert daemon.stop() == 0
