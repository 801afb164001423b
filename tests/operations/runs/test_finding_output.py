"""Finding output with the installed command."""

import subprocess
import time
from datetime import UTC, datetime

from support.product import gate
from support.terminal import on_terminal
from support.waiting import wait_for


def test_output_is_found_by_pattern_period_and_day(cronwise):
    cronwise("add", "a", "--manual", r"printf 'fine\nError %s \377\nlast' $CRONWISE_RUN_ID")
    cronwise("add", "b", "--manual", "echo error in b")
    for job in "aba":
        cronwise("run", job, "--wait", text=False)
    back = "slot = slot - ?1, last_slot = last_slot - ?1, started_at = started_at - ?1"
    cronwise.sql(
        f"UPDATE runs SET {back}, finished_at = finished_at - ?1 WHERE id = 1", 2 * 86400_000
    )
    day = cronwise.runs("a")[0]["scheduled_at"][:10]

    def logs(*arguments, **options):
        return cronwise("logs", *arguments, text=False, **options).stdout

    assert logs("a", "--at", day) == b"fine\nError 1 \xff\nlast"
    found = logs("--grep", "error", "-i")
    assert found == b"a[1]: Error 1 \xff\nb[2]: error in b\na[3]: Error 3 \xff\n"
    assert logs("a", "--since", "24h", "--grep", "^(fine|last)$") == b"a[3]: fine\na[3]: last\n"
    assert logs("--until", "1d", "-n", "1") == b"a[1]: last\n"
    (line,) = cronwise.json("logs", "--grep", "error")
    assert line.pop("time").endswith("Z") and line == {"job": "b", "run": 2, "line": "error in b"}
    assert logs("--grep", "absent", status=1) == b""
    assert cronwise.json("logs", "--since", "now", "--grep", "absent", status=1) == []
    assert "cronwise why a --at" in cronwise("logs", "a", "--at", "2020-01-01", status=1).stderr
    assert "not a regular expression" in cronwise("logs", "--grep", "(", status=2).stderr

    assert [run["id"] for run in cronwise.json("runs", "--since", "24h")] == [3, 2]
    assert cronwise.json("stats", "--until", day)["statuses"] == {"succeeded": 1}
    assert cronwise.json("events", "--since", "3d", "--until", "1d") == []


def test_each_line_shows_when_it_was_printed_also_while_following(cronwise):
    cronwise.daemon()
    cronwise("add", "job", "--manual", f"echo one; {gate('job')}; printf two")
    cronwise("run", "job")
    cronwise.at_gate("job")
    follower = cronwise.start("logs", "--run", "1", "-tf", stdout=subprocess.PIPE, text=True)
    first, between = follower.stdout.readline(), int(time.time()) + 1
    wait_for(lambda: time.time() > between + 0.1)
    cronwise.open_gate("job")
    second = follower.stdout.read()
    assert (first[19:], second[19:]) == (" one\n", " two\n")
    assert first[:19] < f"{datetime.fromtimestamp(between, UTC):%F %T}" <= second[:19]
    assert cronwise("logs", "job", "-t").stdout.endswith(f" one\n{second}")
    assert cronwise("logs", "job").stdout == "one\ntwo"
    assert cronwise("logs", "--since", f"@{between}").stdout == "job[1]: two\n"
    assert [line["line"] for line in cronwise.json("logs", "job", "-t")["lines"]] == ["one", "two"]

    follower = cronwise.start("logs", "job", "-f", "--grep", "two", stdout=subprocess.PIPE)
    assert follower.stdout.readline() == b"job[1]: two\n"
    cronwise("run", "job")
    assert follower.stdout.readline() == b"job[2]: two\n"


def test_only_long_output_on_a_terminal_goes_to_the_pager(cronwise):
    cronwise("add", "job", "--manual", r"printf '\033]0;title\007\n'; seq 100000")
    cronwise("run", "job", "--wait")
    pager = {"PAGER": "sed -e s/^/paged:/ -e 2q"}  # It quits early, as a user does.
    assert on_terminal(cronwise, "logs", "job", env=pager) == "paged:\\x1b]0;title\\x07\npaged:1\n"
    assert on_terminal(cronwise, "logs", "job", "-n1", env=pager) == "100000\n"
    assert on_terminal(cronwise, "logs", "job", "-n50", "--no-pager", env=pager).count("\n") == 50
    assert cronwise("logs", "job", env=pager).stdout.endswith("\n100000\n")
    assert "--no-pager" in on_terminal(cronwise, "logs", "job", env={"PAGER": "no-such-pager"})


def test_a_number_says_how_it_was_taken_and_retry_takes_a_name(cronwise):
    cronwise("add", "first", "--manual", "echo first")
    cronwise("add", "second", "--manual", "echo second; test -e fixed")
    assert "cronwise run second" in cronwise("retry", "second", status=2).stderr
    assert "cronwise retry second" in cronwise("retry", "2", status=2).stderr
    cronwise("run", "second", status=1)
    cronwise("run", "first")
    shown = cronwise("logs", "2")
    assert shown.stdout == "second\n" and "job second" in shown.stderr and "--run 2" in shown.stderr
    assert "a run of second" in cronwise("retry", "1", status=1).stderr
    assert "cronwise logs --run 3" in cronwise("logs", "3", status=2).stderr

    (cronwise.folder / "fixed").touch()
    cronwise("run", "second")
    assert "`cronwise retry 3`" in cronwise("retry", "second", status=2).stderr
    (cronwise.folder / "fixed").unlink()
    cronwise("run", "second", status=1)
    assert cronwise.json("retry", "second", status=1)["attempt"] == 2
