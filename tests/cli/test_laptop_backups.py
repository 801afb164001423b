"""The page "Backups on a laptop", typed into a shell as it is written."""

from pathlib import Path

import pytest

from support.manual import follow_page
from support.waiting import need


@pytest.mark.slow
def test_its_commands_back_up_and_restore_a_file(cronwise):
    need("restic")
    home = Path(cronwise.env["HOME"])
    (home / "docs").mkdir()
    (home / "docs/thesis.txt").write_text("three years of work")
    cronwise.daemon()
    done = follow_page(cronwise, "how-to/backups-on-a-laptop.md", home)
    assert (home / f"restored/{home}/docs/thesis.txt").read_text() == "three years of work"
    jobs = {job["name"]: (job["cron"], job["state"]) for job in cronwise.json("list")}
    assert (jobs["backup"], jobs["prune"][1]) == (("0 2 * * *", "active"), "active")
    cronwise("run", "prune", "--wait")
    password = (home / ".restic-password").read_text().strip()
    assert password not in done.stdout + done.stderr + cronwise("export").stdout
