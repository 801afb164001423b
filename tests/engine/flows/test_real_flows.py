"""Flows through the installed command, with real processes."""

import os
import signal
import time

import pytest

from support import processes
from support.product import gate
from support.waiting import wait_for


@pytest.mark.slow
def test_a_diamond_runs_each_job_once_a_slot_in_order_through_kill_9_at_every_step(cronwise):
    mark = 'echo "{} $CRONWISE_JOB $CRONWISE_SCHEDULED_AT" >> marks'
    name = "$CRONWISE_RUN_ID"
    line = f"{mark.format('start')}; {gate(name)}; {mark.format('end')}"
    first = int(time.time()) + 3
    bounds = ("--start", f"@{first}", "--until", f"@{first + 1}", "--catch-up", "all")
    cronwise("add", "a", "--every", "1s", *bounds, "--overlap", "queue", line)
    for job, upstreams in (("b", "a"), ("c", "a"), ("d", "b,c")):
        cronwise("add", job, "--after", upstreams, line)

    def kill(daemon):
        daemon.kill()
        daemon.wait()

    def waiting():
        return [path for path in cronwise.folder.glob("*.pid") if path.stem not in opened]

    opened = set()
    while len(opened) < 8:
        daemon = cronwise.daemon("--workers", "1")
        path = wait_for(waiting, "a run")[0]
        pid = cronwise.at_gate(path.stem)
        opened.add(path.stem)
        if len(opened) % 2:  # It ends with no daemon, or else the daemon dies as it hears of it.
            kill(daemon)
        cronwise.open_gate(path.stem)
        wait_for(lambda pid=pid: not processes.is_alive(pid), "the run to end")
        kill(daemon)
        kill(cronwise.daemon("--workers", "1"))

    marks = [line.split() for line in cronwise.lines("marks")]
    slots = sorted({slot for _, _, slot in marks})
    assert len(slots) == 2
    for slot in slots:
        steps = [f"{kind} {job}" for kind, job, each in marks if each == slot]
        assert steps == [f"{kind} {job}" for job in "abcd" for kind in ("start", "end")]
    wait_for(lambda: [run["status"] for run in cronwise.runs()] == ["succeeded"] * 8, "the rows")


def test_jobs_never_hold_more_of_a_resource_than_it_has_by_their_own_clocks(cronwise):
    stamp = 'for name in $USES; do echo "$(date +%s%N) {}" >> $name; done'
    jobs = ["[resources.db]", "capacity = 3", "[defaults]", 'in = "1s"']
    jobs.append(f"command = '{stamp.format(1)}; sleep 0.05; {stamp.format(-1)}'")
    for number in range(30):
        uses = ["db", "disk"] if number % 5 == 0 else ["disk"] if number % 5 == 1 else ["db"]
        jobs += [f"[jobs.job-{number}]", f"resource = {uses}", f"env.USES = '{' '.join(uses)}'"]
    (cronwise.folder / "jobs.toml").write_text("\n".join(jobs))
    cronwise("apply", "jobs.toml")
    daemon = cronwise.daemon()
    cronwise.wait_for_lines("db", 10)
    daemon.kill()
    daemon.wait()
    cronwise.daemon()
    for name, capacity, users in (("db", 3, 24), ("disk", 1, 12)):
        held, most = 0, 0
        for line in sorted(cronwise.wait_for_lines(name, 2 * users)):
            held += int(line.split()[1])
            most = max(most, held)
        assert most == capacity


def test_a_lost_run_gives_up_its_resource_once_its_process_has_gone(cronwise):
    cronwise("add", "holder", "--manual", "--resource", "db", gate("holder"))
    is_gone = "! grep -qs '^State:.[^Z]' /proc/$(cat holder.pid)/status"
    cronwise("add", "next", "--manual", "--resource", "db", is_gone)
    cronwise.daemon()
    cronwise("run", "holder")
    cronwise.at_gate("holder")
    assert cronwise.json("run", "next")["waits_for"] == "resource"
    os.kill(cronwise.runners()[0], signal.SIGKILL)
    cronwise.wait_for_run("next", "succeeded", "failed")
    assert [run["status"] for run in cronwise.runs()] == ["lost", "succeeded"]


def test_a_flow_runs_in_place_passes_values_and_is_resumed(cronwise):
    write = r"printf '\357\273\277A=x = \"y\"\r\n\n# note\nB=1\nODD=caf\351' > $CRONWISE_OUTPUT"
    cronwise("add", "first", "--manual", "--shell", "bash", write.replace('\\"', '"'))
    cronwise(
        "add", "second", "--after", "first", 'echo B=2 > "$CRONWISE_OUTPUT"; [ -e ok ] || exit 7'
    )
    cronwise("add", "third", "--after", "second", "env | grep -a ^CRONWISE_IN_ | sort")
    cronwise("add", "whole", "--manual", "--flow", "first")
    assert "second" in cronwise("run", "whole", status=7).stderr
    (cronwise.folder / "ok").touch()
    output = cronwise("retry", str(cronwise.runs("second")[0]["id"]), "--downstream", text=False)
    assert output.stdout == b'CRONWISE_IN_A=x = "y"\nCRONWISE_IN_B=2\nCRONWISE_IN_ODD=caf\xe9\n'
    assert len(cronwise.runs("first")) == 1
    assert not [name for name in os.listdir(cronwise.home / "runners") if name[-1].isdigit()]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('echo no sign > "$CRONWISE_OUTPUT"', "line 1"),
        ('yes A=1 | head -c 70000 > "$CRONWISE_OUTPUT"', "64 KiB"),
        ('mkfifo "$CRONWISE_OUTPUT"', "plain file"),
    ],
)
def test_bad_values_fail_the_run_with_the_cause(cronwise, line, cause):
    cronwise("add", "first", "--manual", line)
    cronwise("add", "second", "--after", "first", "true")
    assert cause in cronwise("run", "first", "--downstream", status=1).stderr
    assert [run["status"] for run in cronwise.runs()] == ["failed", "skipped"]


def test_large_values_arrive_until_they_add_up_to_too_much(cronwise):
    cronwise("add", "job-0", "--manual", "true")
    line = "(printf K$CRONWISE_RUN_ID=; yes é | head -c 90000 | tr -d '\\n') > $CRONWISE_OUTPUT"
    for number in range(1, 11):
        cronwise("add", f"job-{number}", "--after", f"job-{number - 1}", line)
    assert "256 KiB" in cronwise("run", "job-0", "--downstream", status=125).stderr
    assert cronwise.runs("job-1")[0]["outputs"] == {"K2": "é" * 30_000}


def test_a_secret_is_not_stored_through_a_value(cronwise):
    (cronwise.folder / "key").write_text("hunter2-hunter2")
    line = 'echo "URL=db://me:$KEY@host" > "$CRONWISE_OUTPUT"'
    cronwise("add", "job", "--manual", "--secret", "KEY=file:key", line)
    assert cronwise.json("run", "job")["outputs"] == {"URL": "db://me:****@host"}


def test_ctrl_c_stops_a_nested_flow_that_runs_in_place(cronwise):
    cronwise("add", "inner", "--manual", gate("inner"))
    cronwise("add", "later", "--after", "inner:always", "true")
    cronwise("add", "outer", "--manual", "--flow", "inner")
    waiting = cronwise.start("run", "outer")
    cronwise.at_gate("inner")
    waiting.send_signal(signal.SIGINT)
    assert waiting.wait(timeout=20)
    assert [run["status"] for run in cronwise.runs()] == ["cancelled", "cancelled", "skipped"]
