import os
import shutil
import subprocess

import pytest

from cronwise.formats.run_parts import line_of_systemd_exit
from support.etc import CRONTAB, ME, import_paths, jobs_of, notes, write

SCRIPT = "#!/bin/sh\ntrue\n"
ODD_NAMES = ["x.dpkg-old", ".placeholder", "x~", "x.sh", "#x#", "a b", "é"]


@pytest.fixture
def etc(tmp_path):
    return write(tmp_path / "etc", {"crontab": CRONTAB, "cron.daily/backup": SCRIPT})


def skipped(batch):
    return {os.path.basename(path) for path, _ in batch.selection.skipped}


def test_cron_d_skips_what_cron_skips_unless_it_is_named_alone(rig, etc):
    write(etc / "cron.d", dict.fromkeys(ODD_NAMES, f"@daily {ME} old\n"))
    write(etc / "cron.d", {"Good_1-x": f"@daily {ME} good\n", "sub/x": ""})
    write(etc / "cron.d", {"anacron": f"30 7-23 * * * {ME} invoke-rc.d anacron start\n"})
    for paths in ([etc / "cron.d"], sorted((etc / "cron.d").glob("[!s]*"))):
        assert skipped(import_paths(rig, *paths)) >= set(ODD_NAMES)
        assert list(jobs_of(rig)) == ["good"]
    import_paths(rig, etc / "cron.d/x.sh")
    import_paths(rig, etc / "cron.d", prune=True)
    assert jobs_of(rig)["old"].state == "active"


@pytest.mark.skipif(not shutil.which("run-parts"), reason="run-parts is not installed")
def test_the_scripts_are_those_that_run_parts_runs(rig, etc):
    daily = write(etc / "cron.daily", dict.fromkeys([*ODD_NAMES, "A_b-1", "sub/x"], SCRIPT))
    write(daily, {"plain": "true\n"})
    (daily / "link").symlink_to("backup")
    (daily / "dangling").symlink_to("nothing")
    import_paths(rig, daily)
    listed = subprocess.run(["run-parts", "--test", daily], capture_output=True, text=True).stdout
    assert sorted(job.spec.command for job in jobs_of(rig).values()) == sorted(listed.split())


def test_a_script_gets_its_line_of_the_crontab_and_keeps_it_when_that_goes(rig, etc):
    import_paths(rig, etc / "cron.daily/backup")
    spec = jobs_of(rig)["backup"].spec
    assert (spec.cron, spec.catch_up, spec.cwd, spec.user) == ("40 4 * * *", "skip", "/", ME)
    assert spec.env["PATH"].startswith("/opt/bin") and spec.resource == ["cron.daily"]
    write(etc, {"crontab": ""})
    import_paths(rig, etc / "cron.daily")
    assert jobs_of(rig)["backup"].spec == spec


def test_anacron_gives_the_time_while_it_is_installed(rig, etc):
    table = "START_HOURS_RANGE=3-22\n1 5 cron.daily nice run-parts /etc/cron.daily\n"
    write(etc, {"anacrontab": table, "cron.daily/0anacron": SCRIPT})
    assert skipped(import_paths(rig, etc / "cron.daily")) == {"0anacron"}
    spec = jobs_of(rig)["backup"].spec
    assert (spec.cron, spec.catch_up, spec.nice) == ("5 3 * * *", "latest", 10)
    (etc.parent / "usr/sbin").mkdir(parents=True)
    import_paths(rig, etc / "cron.daily")
    spec = jobs_of(rig)["backup"].spec
    assert (spec.cron, spec.catch_up) == ("40 4 * * *", "skip")


def test_a_folder_that_nothing_runs_gets_a_stated_default(cronwise, etc):
    write(etc, {"cron.weekly/backup": SCRIPT})
    report = cronwise.json("import", etc / "cron.daily", etc / "cron.weekly")
    found = [(job["name"], job["cron"]) for job in report["jobs"]]
    assert found == [("backup", "40 4 * * *"), ("backup-weekly", "47 6 * * 7")]
    (warning,) = report["warnings"]
    assert "default time, `47 6 * * 7`" in warning["message"]


@pytest.mark.parametrize(
    "steps", ["crontab cron.daily", "cron.daily crontab", "cron.daily,crontab"]
)
def test_a_run_parts_line_and_its_scripts_warn_in_any_order(rig, etc, steps):
    *earlier, last = ([etc / name for name in step.split(",")] for step in steps.split())
    for paths in earlier:
        assert not notes(import_paths(rig, *paths), "warnings")
    for dry_run in (True, False):
        (warning,) = notes(import_paths(rig, *last, dry_run=dry_run), "warnings")
        assert (
            "backup will run twice" in warning and "cronwise cancel run-parts-cron.daily" in warning
        )


@pytest.mark.parametrize(
    "text, line",
    [
        ("#!/bin/sh\n\nif [ -d /run/systemd/system ]; then\n  # timer\n  exit 0\nfi\n", 3),
        ("[ -d /run/systemd/system ] && exit 0\n", 1),
        ("if test -e /run/systemd/system\nthen\n exit\nfi\n", 1),
        ("[ ! -d /run/systemd/system ] || exit 0\n", 1),
        ("if [ ! -d /run/systemd/system ]; then\n exit 0\nfi\n", None),
        ("if [ -d /run/systemd/system ]; then\n systemctl reload x\nfi\nexit 0\n", None),
        ("# [ -d /run/systemd/system ] && exit 0\n", None),
    ],
)
def test_a_script_that_gives_way_to_systemd_is_recognised(text, line):
    assert line_of_systemd_exit(text) == line


def test_a_spool_is_found_below_its_parent(rig, tmp_path):
    files = {ME: "@daily mine\n", "tmp.a1B2": "@daily draft\n"}
    write(tmp_path / "var/spool/cron/crontabs", files)
    assert skipped(import_paths(rig, tmp_path / "var/spool/cron")) == {"tmp.a1B2"}
    assert list(jobs_of(rig)) == ["mine"]
