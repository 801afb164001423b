"""--nice, --ionice, --memory and --cpu."""

from system.steps import ended_run, output, start, why

MB = 1024 * 1024
TAKE_100_MB = "dd if=/dev/zero of=/dev/null bs=100M count=1"


def test_nice_and_ionice_apply_to_every_process_of_that_run_and_of_no_other(ann):
    priorities = "setsid --wait sh -c 'nice; ionice'"
    start(ann, "polite", priorities, "--nice 12 --ionice idle")
    ended_run(ann, "polite")
    start(ann, "ordinary", priorities)
    ended_run(ann, "ordinary")
    assert output(ann, "polite") == "12\nidle"
    assert output(ann, "ordinary") == "0\nnone: prio 0"


def test_a_run_that_exceeds_its_memory_ends_as_out_of_memory(ann):
    start(ann, "too-big", TAKE_100_MB, "--memory 50MB")
    run = ended_run(ann, "too-big")
    assert (run["status"], run["cause"]) == ("failed", "out_of_memory")
    story = why(ann, "too-big")
    assert "out of memory" in story and "exited 137" not in story


def test_a_run_within_its_memory_succeeds(ann):
    start(ann, "fits", TAKE_100_MB, "--memory 200MB")
    run = ended_run(ann, "fits")
    assert run["status"] == "succeeded"
    assert 100 * MB <= run["peak_memory"] <= 200 * MB


def test_a_run_gets_no_more_cpu_than_its_limit(ann):
    start(ann, "capped", "timeout 10 sh -c 'while :; do :; done'", "--cpu 0.1")
    run = ended_run(ann, "capped")
    # The run's start is not yet limited, so this allows for twice the limit.
    assert 0 < run["cpu_time"] < 0.2 * run["duration"]


def test_without_a_cgroup_a_run_goes_on_without_its_limits_and_says_so(guest):
    with guest.log_in("ann") as login:  # A session's cgroup is not delegated.
        login("export CRONWISE_HOME=~/elsewhere")
        pid = login("cronwise daemon >/dev/null 2>&1 & echo $!")
        try:
            login.wait_until("cronwise status")
            added = login.run(f"cronwise add too-big --in 1s --memory 50MB '{TAKE_100_MB}'")
            assert "--memory has no effect" in added.err
            assert ended_run(login, "too-big")["status"] == "succeeded"
            assert "without its memory limit" in why(login, "too-big")
            login("cronwise edit too-big --every 1h")
            assert "--memory has no effect" in login.run("cronwise doctor").out
        finally:
            login(f"kill {pid}")
