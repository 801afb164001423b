"""The page "Backups on a laptop", typed into a shell as it is written."""

import re
import subprocess
from pathlib import Path

from support.waiting import need

PAGE = Path(__file__).parents[2] / "docs/how-to/backups-on-a-laptop.md"


def test_its_commands_back_up_and_restore_a_file(cronwise):
    need("restic")
    home = Path(cronwise.env["HOME"])
    (home / "docs").mkdir()
    (home / "docs/thesis.txt").write_text("three years of work")
    cronwise.daemon()
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", PAGE.read_text()))
    done = subprocess.run(
        [need("bash"), "-ec", script], env=cronwise.env, cwd=home, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr
    assert (home / f"restored/{home}/docs/thesis.txt").read_text() == "three years of work"
    jobs = {job["name"]: (job["cron"], job["state"]) for job in cronwise.json("list")}
    assert (jobs["backup"], jobs["prune"][1]) == (("0 2 * * *", "active"), "active")
    cronwise("run", "prune", "--wait")
    password = (home / ".restic-password").read_text().strip()
    assert password not in done.stdout + done.stderr + cronwise("export").stdout
