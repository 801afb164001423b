"""--nice, --ionice, --memory and --cpu without a cgroup. `tests/system/` has them with one."""

import os

import pytest

from support.waiting import need, unavailable


def test_nice_and_ionice_reach_a_process_that_left_the_session(cronwise):
    need("ionice")
    line = "setsid --wait sh -c 'nice; ionice'"
    cronwise("add", "job", "--manual", "--nice", "19", "--ionice", "idle", line)
    assert cronwise("run", "job").stdout == "19\nidle\n"
    cronwise("edit", "job", "--nice", "none", "--ionice", "Best_Effort")
    assert cronwise("run", "job").stdout == f"{os.nice(0)}\nbest-effort: prio 7\n"


def test_hooks_are_not_made_nice(cronwise):
    cronwise("add", "job", "--manual", "--nice", "19", "--on-success", "nice >hook", "nice")
    assert cronwise("run", "job").stdout == "19\n"
    assert cronwise.wait_for_lines("hook") == [str(os.nice(0))]


def test_a_niceness_that_is_not_allowed_is_reported_and_the_run_goes_on(cronwise):
    cronwise.prefix = [need("nice"), "-n", "5", need("unshare"), "--user", "--map-root-user"]
    if cronwise("--version", status=None).returncode:
        unavailable("user namespaces are not allowed here")
    cronwise("add", "job", "--manual", "--nice", "-20", "echo ran")
    assert cronwise("run", "job").stdout == "ran\n"
    story = cronwise.json("why", "job")
    assert "not_limited" in story["causes"] and "It ran without its nice value" in story["story"]


def test_without_a_cgroup_the_run_goes_on_and_add_doctor_and_why_say_so(cronwise):
    cronwise.daemon()  # Even in a delegated cgroup it gets no controllers, as we share that.
    added = cronwise("add", "job", "--manual", "--memory", "8MB", "--cpu", "0.1", "echo ran")
    assert "--memory has no effect" in added.stderr and "--cpu has no effect" in added.stderr
    found = [each for each in cronwise.json("doctor", status=None) if each["job"] == "job"]
    assert [(each["status"], each["message"].count("no effect")) for each in found] == [
        ("warning", 1)
    ] * 2
    assert cronwise("run", "job", "--wait").stdout == "ran\n"
    story = cronwise.json("why", "job")
    assert story["causes"] == ["succeeded", "not_limited"]
    assert "without its memory" in story["story"] and "without its CPU" in story["story"]


def test_limits_survive_export_and_apply(cronwise):
    limits = ["--nice", "-3", "--ionice", "best-effort", "--memory", "512 MiB", "--cpu", "150%"]
    added = cronwise.json("add", "job", "--manual", *limits, "true")
    shown = {key: added[key] for key in ("nice", "ionice", "memory", "cpu")}
    assert shown == {"nice": -3, "ionice": "best-effort", "memory": 512 * 2**20, "cpu": 1.5}
    (cronwise.folder / "jobs.toml").write_text(exported := cronwise("export").stdout)
    assert 'memory = "512 MiB"' in exported
    cronwise("remove", "job", "--yes")
    (applied,) = cronwise.json("apply", "jobs.toml")["jobs"]
    assert applied.items() >= shown.items()


@pytest.mark.parametrize(
    "flag, value",
    [("--nice", "20"), ("--nice", "-21"), ("--memory", "512"), ("--cpu", "0"), ("--ionice", "3")],
)
def test_a_limit_that_cannot_work_is_refused(cronwise, flag, value):
    assert flag in cronwise("add", "job", "--manual", flag, value, "true", status=2).stderr
