"""Whatever keeps one run from starting, the other jobs go on and that run's record says why."""

import os
import subprocess

import pytest

from support.dead_mount import dead_mount
from support.product import gate
from support.waiting import need, wait_for


@pytest.fixture
def mount(cronwise):
    with dead_mount(cronwise) as mount:
        yield mount


def assert_ticks_go_on(cronwise):
    cronwise.wait_for_lines("ticks", len(cronwise.lines("ticks")) + 3)


def start_ticking(cronwise, **options):
    cronwise("add", "tick", "--every", "200ms", "echo >>ticks")
    return cronwise.daemon(**options)


@pytest.mark.slow
def test_only_the_runs_on_a_dead_mount_wait_and_they_time_out(cronwise, mount):
    (cronwise.folder / "link").symlink_to(mount.path)
    (mount.path / "busy.ics").write_text("BEGIN:VCALENDAR\nEND:VCALENDAR\n")
    script = cronwise.folder / "script"
    script.write_text(f"#!{mount.path}/sh\n")
    script.chmod(0o700)
    steps = {
        "cwd": (["--cwd", mount.path], f"entering the working folder {mount.path}"),
        "link": (["--cwd", "link/x"], "entering the working folder"),
        "shell": (["--shell", mount.path / "sh"], f"starting {mount.path}/sh"),
        "script": (["--shell", script], f"starting {script}"),
        "env": (["--env-file", mount.path / "env"], "reading the env file"),
    }
    for name, (options, _) in steps.items():
        cronwise("add", name, "--manual", "--timeout", "2s", *options, "true")
    cronwise("add", "avoids", "--every", "1h", "--avoid", mount.path / "busy.ics", "true")
    daemon = start_ticking(cronwise)
    mount.hang()
    for name in steps:
        cronwise("run", name)
    assert_ticks_go_on(cronwise)
    for name, (_, step) in steps.items():
        assert step in cronwise.wait_for_run(name, "timed_out")["reason"]
    assert "does not answer" in cronwise("edit", "cwd", "--timeout", "0.1s").stderr
    assert_ticks_go_on(cronwise)
    assert daemon.stop() == 0


def test_a_start_that_cannot_be_killed_ends_its_run_and_is_not_repeated(cronwise, mount):
    hook = f"pwd >>{cronwise.folder}/hook"
    cronwise("add", "job", "--manual", "--cwd", mount.path, "--on-failure", hook, "true")
    daemon = start_ticking(cronwise)
    mount.hang(unkillable=True)
    cronwise("run", "job")
    daemon.wait_to_say(f"blocked: entering the working folder {mount.path}")
    cronwise("kill", "job")
    cronwise.wait_for_run("job", "cancelled")
    refused = cronwise.json("run", "job", "--wait", status=None)
    assert refused["status"] == "failed" and "an earlier run is still entering" in refused["reason"]
    assert "KILL did not end process" in daemon.log
    assert cronwise.wait_for_lines("hook") == ["/"]
    assert_ticks_go_on(cronwise)
    subprocess.check_call([*cronwise.prefix, "umount", "--lazy", "--no-canonicalize", mount.path])
    assert cronwise.json("run", "job", "--wait")["status"] == "succeeded"


def test_a_hook_starts_without_a_folder_that_does_not_answer(cronwise, mount):
    hook = f"pwd >>{cronwise.folder}/hook"
    options = ["--cwd", mount.path, "--timeout", "1s", "--on-failure", hook]
    cronwise("add", "job", "--in", "1ms", *options, "true")
    mount.hang()
    cronwise.daemon()
    assert cronwise.wait_for_lines("hook") == ["/"]


def test_an_account_lookup_that_hangs_holds_up_only_its_own_run(cronwise, mount):
    cronwise("add", "other", "--manual", "--timeout", "2s", "--user", "nobody", "true")
    cronwise("add", "tick", "--every", "200ms", "--base-env", "cron", "echo $LOGNAME >>ticks")
    daemon = cronwise.daemon()
    mount.hang("/etc/passwd")
    os.kill(wait_for(cronwise.runners)[0], 9)  # A new runner must not look itself up either.
    assert_ticks_go_on(cronwise)
    cronwise.prefix = []  # Outside the namespace, the command can still look up its own account.
    cronwise("run", "other")
    daemon.wait_to_say("still looking up the account nobody")
    assert_ticks_go_on(cronwise)


def test_a_start_fails_in_the_end_even_without_a_timeout(cronwise, tmp_path):
    os.mkfifo(cronwise.folder / "env")
    cronwise("add", "job", "--in", "1ms", "--env-file", "env", "true")
    fast = ["-f", "+0 x100"]  # The runner's two minutes pass in about a second.
    cronwise.daemon(prefix=[need("faketime"), *fast], env={"FAKETIME_DONT_RESET": "1"})
    assert "no answer came within 2m of reading" in cronwise.wait_for_run("job", "failed")["reason"]


def test_no_output_is_lost_with_few_file_descriptors(cronwise):
    jobs = "".join(f'[jobs.job-{n}]\nin = "1ms"\nstdin = "input"\n' for n in range(32))
    command = f"cat; {gate('all')}; echo $CRONWISE_JOB"
    (cronwise.folder / "jobs.toml").write_text(f"[defaults]\ncommand = '{command}'\n{jobs}")
    cronwise("apply", "jobs.toml")
    daemon = cronwise.daemon("--workers", "32", prefix=[need("prlimit"), "--nofile=30"])
    daemon.wait_to_say("`ulimit -n` is 30")
    cronwise.open_gate("all")
    daemon.wait_to_say("succeeded", times=32)
    logs = {path.read_text() for path in cronwise.home.glob("logs/*/*.log")}
    assert logs == {f"inputjob-{n}\n" for n in range(32)}


def test_input_larger_than_a_pipe_reaches_a_slow_reader_and_blocks_no_one(cronwise):
    big = "é" * 32_000
    variable = f"BIG={'x' * 60_000}"  # With it, the launcher's plan is larger than a pipe too.
    secret = ["--secret", "S=cmd:echo hidden"]
    command = f"{gate('job')}; wc -c; echo ${{#BIG}} $S"
    cronwise("add", "job", "--in", "1ms", "--stdin", big, "--env", variable, *secret, command)
    start_ticking(cronwise)
    cronwise.at_gate("job")
    assert_ticks_go_on(cronwise)
    cronwise.open_gate("job")
    cronwise.wait_for_run("job", "succeeded")
    assert cronwise("logs", "job").stdout.split()[:2] == ["64000", "60000"]
    assert "hidden" not in cronwise("logs", "job").stdout


def test_an_order_that_makes_no_sense_fails_only_its_own_run(cronwise):
    cronwise("add", "long", "--in", "1ms", gate("long"))
    cronwise("add", "bad", "--manual", "true")
    cronwise.sql(
        "UPDATE revisions SET definition = json_set(definition, '$.env', json(?)) WHERE job_id = 2",
        '{"A=B": "c"}',
    )
    cronwise.daemon()
    cronwise.at_gate("long")
    assert cronwise.json("run", "bad", "--wait", status=None)["status"] == "failed"
    cronwise.open_gate("long")
    cronwise.wait_for_run("long", "succeeded")


def test_output_that_cannot_be_written_is_reported(cronwise):
    cronwise("add", "job", "--manual", "echo text")
    (cronwise.home / "logs" / "1").touch()  # In the way of the job's folder.
    cronwise("run", "job")
    (event,) = [e for e in cronwise.json("events") if e["event"] == "run.output_lost"]
    assert event["reason"] == "Not a directory"
