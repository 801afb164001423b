"""What `import` with no path lists, and what `doctor` says still runs."""

import json
import os

import pytest

from cronwise.cli.commands.files import import_file
from cronwise.host.schedulers import Machine
from cronwise.operations.files.discovery import survey
from cronwise.operations.insight.old_schedulers import examine_imports
from support.etc import CRONTAB, ME, SERVICE, TIMER, enable, import_paths, jobs_of, stand_ins, write
from support.product import PROGRAM

SYSTEM = "etc/systemd/system"


@pytest.fixture
def root(tmp_path, monkeypatch):
    stand_ins(tmp_path / "bin", monkeypatch, crontab="echo '@daily mine'")
    files = {
        "etc/crontab": CRONTAB,
        "etc/cron.d/app": f"@daily {ME} one\n@daily {ME} two\n",
        "etc/cron.d/app.dpkg-old": f"@daily {ME} old\n",
        "etc/cron.daily/backup": "#!/bin/sh\n",
        "etc/cron.daily/idle": "#!/bin/sh\n[ -d /run/systemd/system ] && exit\n",
        "run/systemd/system/x": "",
    }
    return write(tmp_path / "root", files)


def machine(root, account="root", seconds=30):
    return Machine(str(root), account, str(root / "home"), str(root / "home/.config"), seconds)


def look(rig, root, **options):
    return survey(machine(root, **options), rig.space.store.jobs.imported(), rig.space.clock())


def warnings(rig, root, **options):
    found = examine_imports(rig.space, machine(root, **options))
    return {each.jobs: each for each in found if each.status != "ok"}


def test_root_gets_one_command_for_what_is_new(rig, root):
    write(root, {"var/spool/cron/crontabs/root": "@daily mine\n"})
    write(root, {"var/spool/cron/crontabs/gone-for-good": "@daily x\n"})
    found = look(rig, root)
    paths = f"{root}/etc/cron.d {root}/etc/cron.daily/backup"
    assert found.command_for_all() == f"crontab -l | cronwise import - {paths}"
    left_out = [os.path.basename(each.path) for each in found.found if each.left_out]
    assert left_out == ["crontab", "gone-for-good", "idle"]
    import_paths(rig, *paths.split(), write(root, {"copy": "@daily mine\n"}) / "copy")
    assert look(rig, root).command_for_all() is None
    write(root, {"etc/cron.d/app": f"@daily {ME} one\n@daily {ME} new\n"})
    (app,) = (each for each in look(rig, root).found if each.path.endswith("/app"))
    assert (app.jobs, app.imported_jobs, app.is_imported) == (2, 1, False)


def test_another_account_sees_only_its_own(rig, root):
    assert [each.path for each in look(rig, root, account="alice").found] == ["-"]


def test_programs_that_hang_are_left_out(rig, root, monkeypatch):
    import_paths(rig, write(root, {"copy": "@daily mine\n"}) / "copy")
    stand_ins(root / "bin", monkeypatch, crontab="sleep 600", systemctl="sleep 600")
    found = look(rig, root, seconds=0.1)
    assert len(found.warnings) == 3 and len(found.found) == 4
    assert "`crontab -l` did not answer" in warnings(rig, root, seconds=0.1)[()].message


def test_listing_makes_no_home_and_passes_over_our_own_crontab_link(root, monkeypatch, capsys):
    (root / "crontab").symlink_to(PROGRAM)
    monkeypatch.setenv("PATH", f"{root}:{os.environ['PATH']}")
    monkeypatch.setenv("CRONWISE_HOME", str(root / "cronwise"))
    monkeypatch.setattr(Machine, "current", lambda: machine(root, "alice"))
    command = f"{root.parent}/bin/crontab -l | cronwise import -"
    import_file(as_json=True)
    assert [each["command"] for each in json.loads(capsys.readouterr().out)["found"]] == [command]
    import_file()
    assert capsys.readouterr().out.endswith(f"  {command}\n")
    assert not (root / "cronwise").exists()


def test_doctor_names_what_cron_still_runs_until_it_is_stopped(rig, root, monkeypatch):
    copy = write(root, {"copy": "@daily mine\n"}) / "copy"
    import_paths(rig, root / "etc/cron.d", root / "etc/cron.daily", copy)
    found = warnings(rig, root)
    assert found.keys() == {("one", "two"), ("mine",), ("backup",)}
    assert f"line 3 of {root}/etc/crontab" in found["backup",].fix
    assert "`crontab -e`" in found["mine",].fix
    write(root, {"etc/cron.d/app": f"#@daily {ME} one\n@hourly {ME} two\n", "etc/crontab": ""})
    stand_ins(root / "bin", monkeypatch)
    assert warnings(rig, root).keys() == {("two",)}
    off = "printf 'LoadState=loaded\\nActiveState=inactive\\nUnitFileState=disabled\\n'"
    stand_ins(root / "bin", monkeypatch, systemctl=off)
    assert not warnings(rig, root)


def test_doctor_names_anacron_and_an_imported_run_parts_line(rig, root):
    write(root, {"etc/anacrontab": "1 5 cron.daily run-parts /etc/cron.daily\n"})
    import_paths(rig, root / "etc/anacrontab", root / "etc/cron.daily/backup")
    found = [each.message for each in examine_imports(rig.space, machine(root))]
    assert sum(each.startswith("still run by anacron") for each in found) == 2
    assert "backup will run twice" in found[2]


def test_a_timer_is_found_imported_and_watched_until_it_is_stopped(rig, root, monkeypatch):
    units = {"backup.timer": TIMER, "backup.service": SERVICE, "off.timer": TIMER}
    write(root / SYSTEM, units | {"off.service": SERVICE, "each@.timer": TIMER})
    write(root / SYSTEM, {"boxed.timer": TIMER, "boxed.service": SERVICE + "ProtectSystem=full\n"})
    link, boxed = enable(root / SYSTEM / "backup.timer"), enable(root / SYSTEM / "boxed.timer")

    def timers():
        found = (each for each in look(rig, root).found if each.scheduler == "timer")
        return [(os.path.basename(t.path), t.is_imported, bool(t.left_out)) for t in found]

    assert timers() == [("backup.timer", False, False), ("boxed.timer", False, True)]
    boxed.unlink()
    assert import_paths(rig, root / SYSTEM).error_count and not jobs_of(rig)
    import_paths(rig, root / "etc/cron.daily/backup", root / SYSTEM, link, skip_bad=True)
    assert list(jobs_of(rig)) == ["backup", "backup-daily", "off"]
    assert timers() == [("backup.timer", True, False)]
    assert warnings(rig, root)["backup",].fix == "Run `systemctl disable --now backup.timer`."
    link.unlink()
    stand_ins(root / "bin", monkeypatch, systemctl="printf 'Id=off.timer\\nActiveState=active\\n'")
    assert warnings(rig, root).keys() == {("off",), ("backup-daily",)}


def test_a_timer_that_was_imported_from_a_copy_counts_as_imported(rig, root):
    for folder in (SYSTEM, "copy/etc/systemd/system"):
        write(root / folder, {"sync.timer": TIMER, "sync.service": SERVICE})
    enable(root / SYSTEM / "sync.timer")
    import_paths(rig, root / "copy" / SYSTEM)
    assert look(rig, root).found[-1].is_imported and ("sync",) in warnings(rig, root)


def test_a_timers_report_has_the_command_that_disables_it(cronwise):
    units = cronwise.scratch / "home/.config/systemd/user"
    write(units, {"sync.timer": TIMER, "sync.service": SERVICE})
    said = cronwise("import", units / "sync.timer").stderr
    assert "systemctl --user disable --now sync.timer" in said and "cron still" not in said
