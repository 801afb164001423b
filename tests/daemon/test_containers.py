import json
import os
import signal
import subprocess

import pytest

from support import processes
from support.waiting import need, unavailable, wait_for

EVERY_SECOND = "* * * * * * *"


@pytest.fixture(params=[["--mount-proc"], []], ids=["own /proc", "the host's /proc"])
def container(request, cronwise):
    """Starts the daemon as process 1, and returns `unshare` with the daemon's pid from outside."""
    prefix = [need("unshare"), *(["-r"] if os.geteuid() else []), "--pid", "--fork", *request.param]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        unavailable("pid namespaces are not allowed here")

    def start(text, *flags):
        (cronwise.folder / "crontab").write_text(f'MAILTO=""\nHOME={cronwise.folder}\n{text}\n')
        daemon = cronwise.daemon("--load", "crontab", *flags, prefix=prefix)
        (pid,) = [each for each in cronwise.processes() if processes.parent_of(each) == daemon.pid]
        return daemon, pid

    return start


def zombies_of(parent):
    pids = processes.all_pids()
    return [
        pid for pid in pids if processes.parent_of(pid) == parent and not processes.is_alive(pid)
    ]


def test_it_reaps_orphans_and_leaves_each_job_its_status(cronwise, container):
    _, pid = container("@reboot for n in 1 2 3; do (sh -c 'echo >>gone' &); done; exit 7")
    assert cronwise.wait_for_run("1", "failed")["exit_code"] == 7
    gone = cronwise.folder / "gone"
    wait_for(
        lambda: gone.exists() and len(gone.read_text()) == 3 and not zombies_of(pid), "reaping"
    )


def test_it_waits_for_its_jobs_on_term(cronwise, container):
    daemon, pid = container(
        "@reboot touch up; until [ -e go ]; do sleep 0.02; done; printf last", "--echo"
    )
    wait_for((cronwise.folder / "up").exists)
    os.kill(pid, signal.SIGTERM)
    wait_for(lambda: "waiting for 1 running job" in daemon.log)
    (cronwise.folder / "go").touch()
    assert daemon.wait(30) == 0
    assert "[touch-up] last\n" in daemon.log
    assert [run["status"] for run in cronwise.runs()] == ["succeeded"]


def test_past_its_drain_it_stops_jobs_on_record_and_reboot_runs_at_each_start(cronwise, container):
    for _ in range(2):
        daemon, pid = container("@reboot touch up; sleep 600", "--drain", "0")
        wait_for((cronwise.folder / "up").exists)
        (cronwise.folder / "up").unlink()
        os.kill(pid, signal.SIGTERM)
        assert daemon.wait(30) == 0
    assert [(run["status"], run["signal"]) for run in cronwise.runs()] == [("cancelled", 15)] * 2


def test_hup_reloads_and_a_bad_file_keeps_the_old_jobs(cronwise):
    def table(name):
        return f'[jobs.{name}]\nevery = "100ms"\ncommand = "echo $GREETING {name}"\n'

    file = cronwise.folder / "jobs.toml"
    file.write_text(table("old"))
    daemon = cronwise.daemon("--load", "jobs.toml", "--echo", env={"GREETING": "hello"})
    file.write_text(table("new") + "typo = 1")
    daemon.send_signal(signal.SIGHUP)
    wait_for(lambda: "[old] hello old" in daemon.log.partition("kept its jobs")[2])
    assert "unknown key 'typo'" in daemon.log
    file.write_text(table("new"))
    daemon.send_signal(signal.SIGHUP)
    wait_for(lambda: "[new] hello new" in daemon.log)
    assert [job["name"] for job in cronwise.json("list")] == ["new"]


def test_jobs_go_on_while_a_reload_hangs(cronwise):
    file = cronwise.folder / "jobs.toml"
    file.write_text('[jobs.tick]\nevery = "100ms"\ncommand = "echo >>ticks"\n')
    daemon = cronwise.daemon("--load", "jobs.toml")
    file.unlink()
    os.mkfifo(file)
    daemon.send_signal(signal.SIGHUP)
    daemon.wait_to_say("reloaded")
    cronwise.wait_for_lines("ticks", len(cronwise.lines("ticks")) + 3)
    assert daemon.stop() == 0


def test_a_supercronic_file_is_recognised_and_echoed_as_json(cronwise):
    (cronwise.folder / "crontab").write_text(f"{EVERY_SECOND} printf '%s\\033[2J\\n' \"$PWD\"\n")
    daemon = cronwise.daemon("--load", "crontab", "--echo", "--log-format", "json")
    wait_for(lambda: "run.output" in daemon.log)
    daemon.stop()
    output = next(event for event in map(json.loads, daemon.log.splitlines()) if "line" in event)
    assert (output["job"], output["line"]) == ("printf", f"{cronwise.folder}\x1b[2J")


def test_a_bad_file_stops_the_start(cronwise):
    (cronwise.folder / "crontab").write_text("@daily true\n61 * * * * true\n")
    assert "line 2" in cronwise("daemon", "--load", "crontab", status=2).stderr
    assert cronwise.json("list") == []


def test_a_file_under_a_new_path_takes_over(cronwise):
    for name, text in (("one", "@daily true\n@daily false\n"), ("two", "@daily true\n")):
        (cronwise.folder / name).write_text(text)
        assert cronwise.daemon("--load", name).stop() == 0
    assert [(job["id"], job["name"]) for job in cronwise.json("list")] == [(1, "true")]
