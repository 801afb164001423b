"""The times of lines, and finding runs by time, under a clock that the test sets."""

import os
import random

import pytest

from cronwise.core.errors import CronwiseError
from cronwise.core.options.period import Period
from cronwise.operations.insight.activity import list_events
from cronwise.operations.insight.reports import list_runs
from cronwise.operations.insight.statistics import statistics
from cronwise.operations.runs.finding import runs_at, runs_with_output
from cronwise.operations.runs.log_lines import LONGEST_LINE, LineReader, Wanted, read_lines
from cronwise.runner.logs import LogWriter
from support.rig import instant

on_disk = pytest.mark.one_machine_only("logs on disk")


def start(rig, cap=10**7):
    rig.live("1m", finishing=False)
    (order,) = rig.running.values()
    run = rig.space.store.history.get(order.run)
    return run, LogWriter(order.log_folder, run.id, cap, run.started_at)


def flat(found):
    return [(at and at // 1000, line) for _, at, text in found for line in text.split(b"\n")[:-1]]


@on_disk
@pytest.mark.parametrize("cap", [1000, 10**7])
def test_each_line_has_the_second_of_its_first_byte_however_it_was_written_and_read(rig, cap):
    rig.add("job", every="1m")
    (run, log), chance = start(rig, cap), random.Random(cap)
    text = b"".join(b"<%d%b>\n" % (n, b"." * chance.randrange(30)) for n in range(400))[:-1]
    follower, followed = LineReader(rig.space, run, Wanted(times=True)), []
    now, seconds = run.started_at, []
    while len(seconds) < len(text):
        data = text[len(seconds) :][: chance.randrange(1, 60)]
        log.write(data, now)
        seconds += [now // 1000] * len(data)
        now += chance.choice([0, 10, 700, 5000])
        if chance.random() < 0.5:
            followed += flat(follower.read(run, is_last=False))
    followed += flat(follower.read(run, is_last=True))
    expected = [(seconds[text.index(line)], line) for line in text.split(b"\n")]
    assert followed == expected

    stored = flat(read_lines(rig.space, run, Wanted(times=True)))
    cut = [line for line in stored if line not in expected]
    assert stored[-1] == expected[-1] and len(cut) <= 3 * (cap < len(text))
    assert any(b"dropped" in line for _, line in cut) == (cap < len(text))
    first, last = expected[-9][0], expected[-4][0]
    within = read_lines(rig.space, run, Wanted(Period(first * 1000 + 500, last * 1000 + 999)))
    assert flat(within) == [each for each in expected if first <= each[0] <= last]


@on_disk
def test_times_are_bounded_counted_and_pruned_with_their_log(rig):
    folder = rig.home.job_logs(rig.add("job", every="1m", keep_runs=1).id)

    def times_after(writes, cap=10**7):
        run, log = start(rig, cap)
        for data, delay in writes:
            log.write(data, run.started_at + delay)
        rig.finish(exit_code=0, output_size=log.output_size, log_size=log.size_with_times())
        rig.prune()
        files = {each.name: each.stat() for each in os.scandir(folder)}
        assert all(name.startswith(f"{run.id}.") for name in files)
        if cap == 10**7:
            blocks = sum(-(-each.st_size // 4096) for each in files.values())
            assert rig.space.store.pruning.total_log_size() == blocks * 4096
        return [each.st_size for name, each in files.items() if "times" in name]

    assert times_after((b"flood\n", n) for n in range(3000)) == [2 * 16]
    assert times_after((b"\n", n * 1000) for n in range(6000))[0] <= 64 * 1024 + 3000 + 16
    assert len(times_after(((b"x" * 50, n * 1000) for n in range(500)), cap=1000)) <= 6
    assert times_after([(b"quick\n", 0)]) == []


@on_disk
def test_an_endless_line_is_taken_in_parts_and_an_old_log_has_no_times(rig):
    rig.add("job", every="1m")
    run, log = start(rig)
    log.write(b"x" * (2 * LONGEST_LINE + 5), run.started_at)
    rig.space.store._db.put("meta", "key, value", "last_old_run", run.id)
    found = flat(read_lines(rig.space, run, Wanted(times=True)))
    assert [(at, len(line)) for at, line in found] == [(None, LONGEST_LINE)] * 2 + [(None, 5)]


def test_runs_are_found_by_their_slot_their_day_or_a_period(rig):
    job = rig.add("job", cron="0 2,14 * * *", retries=1, retry_delay="10m", catch_up="skip")
    rig.live("2h", finishing=False)
    rig.jump("30m")
    rig.finish(exit_code=1, output_size=1)
    rig.live("1d")
    rig.jump("13h")  # Its slot at 14:00 is missed.
    rig.step()

    def at(text):
        return [run.id for run in runs_at(rig.space, job, text)]

    assert at("yesterday") == [2, 1, 3]
    assert (at("mon 2am"), at("mon 02:15"), at("02:00"), at("today")) == ([2, 1], [1], [4], [4])
    for text, words in (("14:00", "run 5 is missed"), ("mon 9:00", "Before it came run 2")):
        with pytest.raises(CronwiseError, match=words):
            at(text)

    period = Period(instant("2027-01-04T02:20:00Z"), instant("2027-01-04T14:00:00Z"))
    assert [run.id for run in list_runs(rig.space, "job", None, 0, period)] == [3, 2, 1]
    assert [run.id for run in list_runs(rig.space, None, None, 0, Period(period.last + 1))] == [
        5,
        4,
    ]
    assert [run.id for run in runs_with_output(rig.space, None, period)] == [1]
    assert statistics(rig.space, None, period)["statuses"] == {"succeeded": 2, "failed": 1}
    events = list(list_events(rig.space, "job", 0, False, period))
    assert events == [each for each in rig.events() if each.job and period.holds(each.at)] != []
