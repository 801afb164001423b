"""Each run of the service has a cgroup, which holds all of its processes."""

from system.steps import add, daemon_pid, ended_run, is_alive, runs, start, wait_until_started, why

MB = 1024 * 1024

# The subshell ends at once, so the process has neither the run's session nor a parent in it.
DETACH = (
    "(setsid sh -c 'echo $$ >$CRONWISE_JOB.pid; touch $CRONWISE_JOB.started; exec sleep infinity'"
    " >/dev/null 2>&1 &)"
)


def detached_pid(shell, name):
    wait_until_started(shell, name)
    return shell(f"cat {name}.pid")


def test_kill_reaches_a_process_that_called_setsid(ann):
    start(ann, "killed", f"{DETACH}; sleep infinity")
    pid = detached_pid(ann, "killed")
    assert is_alive(ann, pid)
    ann("cronwise kill killed")
    assert ended_run(ann, "killed")["status"] == "cancelled"
    ann.wait_until(f"test ! -e /proc/{pid}")


def test_a_timeout_reaches_a_process_that_called_setsid_and_ignores_term(ann):
    start(ann, "slow", f"trap '' TERM; {DETACH}; sleep infinity", "--timeout 15s --kill-after 1s")
    pid = detached_pid(ann, "slow")
    assert ended_run(ann, "slow")["status"] == "timed_out"
    ann.wait_until(f"test ! -e /proc/{pid}")


def test_what_a_run_left_in_the_background_lives_on(ann):
    start(ann, "server", DETACH)
    pid = detached_pid(ann, "server")
    assert ended_run(ann, "server")["status"] == "succeeded"

    # Neither the kill of a later run nor the end of the runner may take it along.
    start(ann, "other", "sleep infinity", "--timeout 1s")
    assert ended_run(ann, "other")["status"] == "timed_out"
    runner = ann("pgrep --uid ann --full cronwise[.]runner").split()[0]
    ann("systemctl --user restart cronwise")
    ann.wait_until(f"test ! -e /proc/{runner}")
    assert is_alive(ann, pid)


def test_cpu_time_and_peak_memory_are_those_of_all_the_runs_processes(ann):
    # Nothing waits for the two, so the usage of the run's first process leaves them out.
    ann.write(
        "work.py",
        "import os, sys, time\n"
        f"held = b'x' * {40 * MB}\n"
        "while time.process_time() < 2: pass\n"
        "open(f'worked.{sys.argv[1]}', 'w')\n"
        "while not os.path.exists('worked.both'): time.sleep(0.5)\n",
    )
    start(
        ann,
        "work",
        "(setsid python3 work.py 1 &); (setsid python3 work.py 2 &); "
        "until test -e worked.1 -a -e worked.2; do sleep 1; done; touch worked.both",
    )
    run = ended_run(ann, "work")
    assert run["cpu_time"] >= 4
    assert run["peak_memory"] >= 80 * MB


def test_a_job_that_takes_all_memory_is_ended_and_the_daemon_is_not(ann):
    before = daemon_pid(ann)
    start(ann, "hog", "tail /dev/zero")
    run = ended_run(ann, "hog")
    assert (run["status"], run["cause"]) == ("failed", "out_of_memory")
    assert "out of memory" in why(ann, "hog")
    assert daemon_pid(ann) == before


def test_a_job_that_takes_all_cpu_does_not_make_another_miss_slots(ann):
    before = daemon_pid(ann)
    # They wait at a FIFO, since the first would otherwise slow down the start of the rest.
    spinners = "for i in $(seq 200); do (: <gate; while :; do :; done) & done"
    start(ann, "busy", f"mkfifo gate; {spinners}; touch busy.started; wait 3>gate")
    try:
        wait_until_started(ann, "busy")
        ann("touch probed")
        add(ann, "probe", "--every 15s --overlap queue", "echo >>probed")
        ann.wait_until("(($(wc -l <probed) >= 2))")
        ann("cronwise cancel probe")
    finally:
        ann("cronwise kill busy")
    assert not {run["status"] for run in runs(ann, "probe")} & {"missed", "skipped", "lost"}
    assert daemon_pid(ann) == before
