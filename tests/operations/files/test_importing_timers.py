import tomllib

import pytest

SERVICE = """\
[Service]
Type=oneshot
Environment="WHO=a b"
EnvironmentFile=-%h/later.env
ExecStartPre=-false
ExecStart=printf '[%%s]' %i ${WHO} $MORE *
"""


@pytest.fixture
def units(cronwise):
    folder = cronwise.scratch / "home/.config/systemd/user"
    folder.mkdir(parents=True)
    (folder / "say@.service").write_text(SERVICE)
    return folder


def test_an_imported_timer_runs_its_service(cronwise, units):
    (units / "say@.timer").write_text("[Timer]\nOnCalendar=*:*:0/2\nOnCalendar=*:*:*\n")
    done = cronwise("import", str(units / "say@hi.timer"))
    assert "systemctl --user disable --now say@hi.timer" in done.stderr
    (cronwise.scratch / "home/later.env").write_text("; systemd's syntax\nMORE=c #d\n")
    cronwise.daemon()
    run = cronwise.wait_for_run("say-hi", "succeeded", "failed")
    assert cronwise("logs", "say-hi", "--run", str(run["id"])).stdout == "[hi][a b][c][#d][*]"


def test_importing_again_updates_the_job_and_an_export_keeps_it(cronwise, units):
    timer, path = units / "say@.timer", str(units / "say@hi.timer")
    timer.write_text("[Timer]\nOnCalendar=daily\n")
    cronwise("import", path)
    cronwise("edit", "say-hi", "--retries", "2")
    timer.write_text("[Timer]\nOnCalendar=Mon *-1..7 9:00\nOnCalendar=*-*~2\nPersistent=true\n")
    (units / "say@.service").write_text(SERVICE.replace("printf", "echo"))
    (job,) = cronwise.json("import", path)["jobs"]
    assert (job["name"], job["action"], job["retries"]) == ("say-hi", "changed", 2)
    assert (job["cron"], job["catch_up"]) == (None, "latest") and "echo" in job["command"]
    times = cronwise.json("next", "say-hi", "--from", "2031-02-01", "-n", "2")
    assert [each[:16] for each in times] == ["2031-02-03T09:00", "2031-02-27T00:00"]

    exported = cronwise("export").stdout
    assert tomllib.loads(exported)["jobs"]["say-hi"]["on_calendar"] == "Mon *-1..7 9:00; *-*~2"
    (cronwise.folder / "jobs.toml").write_text(exported)
    assert [job["action"] for job in cronwise.json("apply", "jobs.toml")["jobs"]] == ["unchanged"]


def test_a_refused_timer_names_the_setting_and_stores_nothing(cronwise, units):
    (units / "say@.timer").write_text("[Timer]\nOnCalendar=daily\n")
    (units / "say@.service").write_text(SERVICE + "ProtectHome=yes\n")
    (error,) = cronwise.json("import", str(units / "say@hi.timer"), status=2)["errors"]
    assert (error["file"], error["line"]) == (str(units / "say@.service"), 7)
    assert error["message"].startswith("ProtectHome=") and cronwise.json("list") == []


def test_a_copy_of_a_user_timer_is_one_too_and_its_missing_drop_in_is_named(cronwise, units):
    for folder in (units, cronwise.folder):
        (folder / "tidy.timer").write_text("[Timer]\nOnCalendar=daily\n")
        (folder / "tidy.service").write_text("[Service]\nExecStart=/bin/pwd\n")
    (drop_in := units / "tidy.timer.d/times.conf").parent.mkdir()
    drop_in.write_text("[Timer]\nOnCalendar=hourly\n")
    said = cronwise("import", "tidy.timer").stderr
    assert "systemctl --user disable" in said and f"has the drop-in {drop_in}" in said
    assert cronwise("run", "tidy").stdout == f"{cronwise.scratch}/home\n"
    with (cronwise.folder / "tidy.timer").open("a") as copy:
        copy.write(f"# {drop_in}\n{drop_in.read_text()}")
    assert "drop-in" not in cronwise("import", "tidy.timer").stderr


def test_a_folder_has_the_enabled_instances_and_names_what_is_not_enabled(cronwise, units):
    (wants := units / "timers.target.wants").mkdir()
    for name in ("say@.timer", "old.timer"):
        (units / name).write_text("[Timer]\nOnCalendar=daily\n")
    (units / "old.service").write_text("[Service]\nExecStart=/bin/true\n")
    for name, target in {"say@a": "say@", "say@b": "say@", "far": "../elsewhere/far"}.items():
        (wants / f"{name}.timer").symlink_to(units / f"{target}.timer")
    done = cronwise("import", str(units))
    assert sorted(job["name"] for job in cronwise.json("list")) == ["old", "say-a", "say-b"]
    assert done.stderr.count("not enabled") == 1 and "old.timer: it is not enabled" in done.stderr
    assert "far.timer" in done.stdout + done.stderr
