"""`logs`, on runs that are going on and on those that have ended."""

import re
import signal
import subprocess

from support.product import gate
from support.waiting import wait_for


def follow(cronwise, *arguments):
    with open(cronwise.folder / "followed", "wb") as file:
        return cronwise.start("logs", "-f", *arguments, stdout=file, stderr=subprocess.PIPE)


def test_follow_goes_into_later_runs_in_order_until_ctrl_c(cronwise):
    line = "echo begin $CRONWISE_RUN_ID; sleep 0.1; echo end $CRONWISE_RUN_ID"
    cronwise("add", "job", "--every", "100ms", "--overlap", "queue", line)
    follower = follow(cronwise, "job")
    cronwise.daemon()
    lines = cronwise.wait_for_lines("followed", 12)[:12]
    ids = [int(line.split()[1]) for line in lines[::2]]
    assert lines == [f"{word} {run}" for run in sorted(set(ids)) for word in ("begin", "end")]
    follower.send_signal(signal.SIGINT)
    assert (follower.communicate(timeout=30)[1].strip(), follower.returncode) == (b"", 130)


def test_follow_goes_on_across_the_cap_and_ends_with_its_run(cronwise):
    cronwise.configure('max_log_size = "2 kB"')
    line = f"echo first; {gate('one')}; seq 100000; {gate('two')}; echo last"
    cronwise("add", "job", "--in", "1ms", line)
    daemon = cronwise.daemon()
    cronwise.at_gate("one")
    daemon.stop(signal.SIGKILL)  # Following needs no daemon, not even to learn of the end.
    follower = follow(cronwise, "--run", "1")
    assert cronwise.wait_for_lines("followed") == ["first"]
    cronwise.open_gate("one")
    wait_for(lambda: cronwise.lines("followed")[-1] == "100000", "the end of the flood")
    cronwise.open_gate("two")
    assert follower.wait(timeout=30) == 0

    whole = "first\n" + "".join(f"{number}\n" for number in range(1, 100_001)) + "last\n"
    mark = r"\n\[cronwise: ([\d,]+) bytes of output dropped\]\n"
    parts, position = re.split(mark, (cronwise.folder / "followed").read_text()), 0
    for kept, dropped in zip(parts[::2], [*parts[1::2], "0"], strict=True):
        assert whole.startswith(kept, position)
        position += len(kept) + int(dropped.replace(",", ""))
    assert position == len(whole)


def test_follow_starts_from_the_tail_and_ends_when_the_job_is_removed(cronwise):
    cronwise("add", "job", "--manual", "seq 3")
    cronwise("run", "job")
    follower = follow(cronwise, "job", "--tail", "1")
    assert cronwise.wait_for_lines("followed") == ["3"]
    cronwise("run", "job")
    assert cronwise.wait_for_lines("followed", 4) == ["3", "1", "2", "3"]
    cronwise("remove", "job", "--yes")
    assert follower.wait(timeout=30) == 0


def test_tail_counts_lines_across_chunks_with_or_without_a_last_newline(cronwise):
    cronwise("add", "job", "--manual", "seq 200000; printf end")
    whole = cronwise("run", "job").stdout.splitlines(keepends=True)
    assert len(whole) == 200_001
    for count in (0, 2, 100_000, 300_000):
        expected = "".join(whole[max(0, len(whole) - count) :])
        assert cronwise("logs", "job", "--tail", str(count)).stdout == expected
