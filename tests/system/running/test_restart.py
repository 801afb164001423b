import pytest

from system.steps import (
    HELD,
    daemon_pid,
    ended_run,
    let_finish,
    output,
    start,
    wait_until_started,
)


@pytest.mark.parametrize("how", ["restart", "kill --kill-whom=main --signal=KILL"])
def test_a_job_outlives_the_daemon_that_started_it(ann, how):
    name, before = how.split()[0], daemon_pid(ann)
    start(ann, name, HELD)
    wait_until_started(ann, name)

    ann(f"systemctl --user {how} cronwise")
    start(ann, f"after-{name}", "true")

    assert ended_run(ann, f"after-{name}")["status"] == "succeeded"
    assert daemon_pid(ann) not in (before, 0)
    run = let_finish(ann, name)
    assert (run["exit_code"], run["cause"]) == (7, None)
    assert output(ann, name) == "before\nafter"
