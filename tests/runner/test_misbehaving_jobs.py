"""Whatever a job does, its run is recorded truly and the runner goes on."""

import re
import shutil
import signal

import pytest

from support import processes
from support.product import gate
from support.waiting import need, wait_for


def run_once(cronwise, line, *options, status=0):
    cronwise("add", "job", "--manual", *options, line)
    return cronwise("run", "job", status=status, text=False)


def test_a_gigabyte_without_a_newline(cronwise):
    cronwise.configure('max_log_size = "1 MB"')
    flood = f"printf head; head -c {10**9} /dev/zero; printf tail"
    cronwise("add", "job", "--in", "1ms", f"{flood}; exit 3")
    daemon = cronwise.daemon()
    wait_for(lambda: "run 1 failed" in daemon.log, "the run", deadline=120)

    for pid in (daemon.pid, *cronwise.runners()):
        assert int(processes.status(pid)["VmHWM"].split()[0]) < 80_000
    assert sum(log.stat().st_size for log in cronwise.home.glob("logs/1/*.log*")) <= 10**6
    assert cronwise.runs("job")[0]["exit_code"] == 3
    mark = r"\n\[cronwise: ([\d,]+) bytes of output dropped\]\n"
    head, dropped, tail = re.split(mark, cronwise("logs", "job").stdout)
    assert (head.rstrip("\0"), tail.lstrip("\0")) == ("head", "tail")
    assert len(head) + int(dropped.replace(",", "")) + len(tail) == 10**9 + 8


def test_bytes_that_are_not_utf8_pass_through_command_and_output(cronwise):
    done = run_once(cronwise, b"printf '\xff\xfe\\000\\033[31m\\r\\n\\303'")
    assert done.stdout == b"\xff\xfe\0\x1b[31m\r\n\xc3"
    assert cronwise("logs", "job", text=False).stdout == done.stdout
    assert "\ufffd" in cronwise.json("logs", "job")["output"]


def test_reopening_its_output_truncates_nothing(cronwise):
    line = "echo one; echo two >/dev/stderr; echo three >/dev/stdout; echo four >&2"
    assert run_once(cronwise, line).stdout == b"one\ntwo\nthree\nfour\n"


def test_background_child_outlives_run_and_runner_and_may_still_write(cronwise):
    child = f"{gate('child')}; head -c 1000000 /dev/zero; echo $? >wrote"
    assert run_once(cronwise, f"sh -c '{child}' & echo left").stdout == b"left\n"
    wait_for(lambda: not cronwise.runners(), "the runner to exit")
    assert processes.is_alive(cronwise.at_gate("child"))
    cronwise.open_gate("child")
    assert cronwise.wait_for_lines("wrote") == ["0"]


def test_job_that_closes_its_output_runs_on_without_making_the_runner_spin(cronwise):
    cronwise("add", "job", "--manual", f"exec >&- 2>&-; {gate('job')}; exit 4")
    waiting = cronwise.start("run", "job")
    assert processes.busiest_share(processes.parent_of(cronwise.at_gate("job"))) < 0.25
    cronwise.open_gate("job")
    assert waiting.wait(timeout=30) == 4


def test_ignoring_term_at_a_timeout_brings_kill(cronwise):
    line = "trap 'echo deaf' TERM; while :; do sleep 0.05; done"
    done = run_once(cronwise, line, "--timeout", "1s", "--kill-after", "1s", status=124)
    assert b"deaf" in done.stdout
    (run,) = cronwise.runs("job")
    assert (run["status"], run["signal"]) == ("timed_out", signal.SIGKILL)


def test_stopped_job_is_woken_to_act_on_term(cronwise):
    line = "trap 'exit 9' TERM; kill -STOP $$"
    run_once(cronwise, line, "--timeout", "1s", "--kill-after", "1h", status=124)
    assert cronwise.runs("job")[0]["exit_code"] == 9


@pytest.mark.parametrize("trap", ["", 'trap "" TERM;'], ids=["obeys TERM", "ignores TERM"])
def test_timeout_takes_a_child_in_a_group_of_its_own(cronwise, trap):
    line = f"{need('timeout')} 600 sh -c '{trap} {gate('child')}' & wait"
    grace = "200ms" if trap else "1h"
    run_once(cronwise, line, "--timeout", "1500ms", "--kill-after", grace, status=124)
    assert not processes.is_alive(cronwise.at_gate("child"))


def test_job_that_keeps_forking_gets_term_in_every_child(cronwise):
    line = "while :; do (exec sleep 600) & kill -KILL $last 2>/dev/null; last=$!; done"
    run_once(cronwise, line, "--timeout", "300ms", "--kill-after", "1h", status=124)
    wait_for(lambda: not cronwise.processes(), "every process to end")


def test_reading_stdin_meets_its_end(cronwise):
    cronwise("add", "job", "--manual", "cat; readlink /proc/$$/fd/0")
    assert cronwise("run", "job", input="not for the job").stdout == "/dev/null\n"


def test_stdin_larger_than_a_pipe_arrives_whole_and_need_not_be_read(cronwise):
    text = "é\n" * 21_000 + "no newline"
    assert run_once(cronwise, "cat", "--stdin", text).stdout == text.encode()
    cronwise("add", "deaf", "--manual", "--stdin", text, "exit 5")
    cronwise("run", "deaf", status=5)


def test_deleted_working_folder_fails_the_run_and_is_named(cronwise):
    folder = cronwise.scratch / "gone soon"
    folder.mkdir()
    cronwise("add", "job", "--manual", "--cwd", str(folder), "true")
    folder.rmdir()
    assert str(folder) in cronwise("run", "job", status=125).stderr
    (run,) = cronwise.runs("job")
    assert run["status"] == "failed" and str(folder) in run["reason"]


def test_deleted_shell_fails_the_run_and_is_named(cronwise):
    shell = cronwise.scratch / "my-shell"
    shell.symlink_to("/bin/sh")
    cronwise("add", "job", "--manual", "--shell", str(shell), "true")
    shell.unlink()
    assert f"cannot start {shell}" in cronwise("run", "job", status=125).stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_killing_its_own_group_harms_no_one_else(cronwise, number):
    cronwise("add", "other", "--in", "1ms", gate("other"))
    daemon = cronwise.daemon(start_new_session=True)
    cronwise.at_gate("other")
    cronwise("add", "job", "--in", "1ms", f"kill -{number:d} 0")
    daemon.wait_to_say("job: run 2 failed")
    assert cronwise.runs("job")[0]["signal"] == number
    cronwise.open_gate("other")
    daemon.wait_to_say("other: run 1 succeeded")


def test_output_is_kept_again_after_the_logs_were_deleted(cronwise):
    cronwise("add", "job", "--in", "1ms", f"{gate('job')}; echo kept")
    daemon = cronwise.daemon()
    cronwise.at_gate("job")
    shutil.rmtree(cronwise.home / "logs")
    cronwise.open_gate("job")
    daemon.wait_to_say("run 1 succeeded")
    assert cronwise("logs", "job").stdout == "kept\n"
