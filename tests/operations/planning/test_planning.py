"""The agenda, free time, bookings and reminders."""

import subprocess
import time

import pytest

from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.time.instants import format_instant
from cronwise.operations.jobs.lifecycle import pause_jobs
from cronwise.operations.jobs.skip_and_move import move_occurrence, skip_occurrence, undo_exception
from cronwise.operations.planning.agenda import Budget, agenda
from cronwise.operations.planning.bookings import book, unbook
from cronwise.operations.planning.free_time import first_free
from cronwise.operations.planning.limits import set_resource
from support.flows import running, why
from support.servers import http_server
from support.waiting import wait_for

HOUR = 3_600_000


def day_s_agenda(rig):
    items = [item.to_json() for item in agenda(rig.space, rig.now, rig.now + 24 * HOUR)[0]]
    return [(each["start"][11:16], each["job"], each["count"], *each["clashes"]) for each in items]


def free(rig, hours, *resources):
    return format_instant(first_free(rig.space, int(hours * HOUR), resources, rig.now)[0].start)[
        8:16
    ]


def booked(rig, start, hours, whole=False):
    return book(rig.space, "db", rig.now + start * HOUR, hours * HOUR, whole, None)


def test_the_agenda_learns_lengths_follows_flows_finds_clashes_and_folds(rig):
    rig.configure(workers=2)
    rig.add("extract", cron="0 0 * * *")
    rig.live("1d", finishing=False)
    rig.finish(exit_code=0, duration=HOUR)
    rig.add("load", after="extract", resource="db", duration="30m")
    rig.add("page", after="extract:failure")
    rig.add("vacuum", cron="15 1 * * *", resource="db", duration="15m")
    rig.add("next-in-line", cron="30 1 * * *", resource="db")
    rig.apply({f"noon-{number}": {"cron": "0 12 * * *"} for number in range(3)})
    rig.add("probe", every="1s")
    assert day_s_agenda(rig) == [
        ("00:00", "extract", 1),
        ("00:00", "probe", 86_399),
        ("01:00", "load", 1, "resource db"),
        ("01:15", "vacuum", 1, "resource db"),
        ("01:30", "next-in-line", 1),
        *(("12:00", f"noon-{number}", 1, "pool") for number in range(3)),
    ]


def clashes(rig, among=None, start=0, hours=24, **budget):
    jobs = among and rig.space.jobs(among)
    begin = rig.now + int(start * HOUR)
    found = agenda(rig.space, begin, begin + hours * HOUR, jobs, Budget(**budget))
    return {item.job.name: item.clashes for item in found.items if item.job and item.clashes}


def test_the_steps_of_one_flow_clash_only_with_others(rig):
    on_db = {"resource": "db", "duration": "1h"}
    rig.add("a", cron="0 1 * * *", **on_db)
    rig.add("b", cron="0 1 * * *", **on_db)
    assert clashes(rig).keys() == {"a", "b"}
    rig.add("join", after=["a", "b"], **on_db)
    rig.add("inner", manual=True, **on_db)
    rig.add("outer", after="a", flow="inner")
    assert clashes(rig) == {}
    rig.add("other", cron="30 2 * * *", **on_db)
    assert clashes(rig) == {"join": ["db"], "inner": ["db"], "other": ["db"]}


def test_a_flow_clashes_with_its_own_next_slot(rig):
    rig.add("root", cron="0 1,2 * * *", resource="db", duration="30m")
    rig.add("step", after="root", resource="db", duration="45m")
    assert clashes(rig).keys() == {"root", "step"}


def test_what_is_not_listed_still_causes_clashes(rig):
    rig.add("late", cron="0 23 * * *", resource="db", duration="2h")
    rig.add("early", cron="30 0 * * *", resource="db")
    rig.add("idle", manual=True)
    assert clashes(rig, ["late"]) == clashes(rig, ["late"], jobs=2) == {"late": ["db"]}
    assert clashes(rig, ["early"], start=24) == {"early": ["db"]}
    assert clashes(rig, ["early"]) == {}  # The run of the night before never happened.
    rig.live("24h", finishing=False)
    rig.finish("early")
    assert clashes(rig, ["early"]) == {"early": ["db"]}
    rig.finish("late")
    assert clashes(rig, ["early"]) == {}


def test_a_step_that_was_skipped_is_no_longer_expected(rig):
    rig.add("root", cron="0 1 * * *", duration="2h")
    rig.add("step", after="root")
    rig.live("61m", finishing=False)
    assert ("03:00", "step", 1) in day_s_agenda(rig)
    rig.finish(exit_code=1)
    assert day_s_agenda(rig) == [("01:00", "root", 1)]


def test_the_list_and_the_grid(cronwise):
    cronwise("add", "backup", "--cron", "0 2 * * *", "--duration", "1h", "--resource", "db", "true")
    cronwise("add", "vacuum", "--cron", "30 2 * * tue", "--resource", "db", "true")
    cronwise("add", "probe", "--every", "1s", "true")
    listed = cronwise("agenda", "--from", "2090-01-02", "--days", "2").stdout
    assert [" ".join(line.split()) for line in listed.splitlines()[1:4]] == [
        "Mon 2 Jan 02:00 backup 1h db",
        "Tue 3 Jan 02:00 backup 1h ! clashes on db",
        "02:30 vacuum ? ! clashes on db",
    ]
    assert "172,800" in listed
    assert "Did you mean 'db'" in cronwise("resource", "book", "dbb", "--for", "1h").stderr
    grid = cronwise("agenda", "--week", "--from", "2090-01-02").stdout.splitlines()
    assert grid[2].split() == ["02:00", "backup", "!backup", *["backup"] * 5]
    assert grid[3].index("!vacuum") == grid[1].index("Tue 3")


def test_free_time_passes_runs_what_follows_them_and_bookings(rig):
    rig.add("extract", cron="0 1 * * *", duration="1h")
    rig.add("load", after="extract", resource="db", duration="1h")
    rig.add("copy", cron="30 4 * * *", resource="disk", duration="30m")
    assert [free(rig, 2, "db"), free(rig, 3, "db"), free(rig, 2)] == [
        "04T00:00",
        "04T03:00",
        "04T05:00",
    ]
    booked(rig, 5, 2)
    assert free(rig, 2.5, "db") == free(rig, 2) == "04T07:00"
    rig.add("probe", every="1s")
    with pytest.raises(CronwiseError, match="mostly because of probe"):
        free(rig, 1)
    assert free(rig, 1, "disk") == "04T00:00"


@pytest.mark.slow
def test_exactly_one_of_twenty_simultaneous_bookings_succeeds(cronwise):
    arguments = ("resource", "book", "db", "--from", "2090-01-02 09:00", "--for", "1h")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    racers = [cronwise.start(*arguments, **quiet) for _ in range(20)]
    complaints = [racer.communicate()[1] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0] + [1] * 19
    assert sum("booking 1 (" in each for each in complaints) == 19
    assert len(cronwise.json("resource", "bookings")) == 1


def test_bookings_fill_a_capacity_at_each_moment_and_may_touch(rig):
    set_resource(rig.space, "db", {"capacity": 2})
    for start, hours in ((1, 1), (2, 1), (1, 2), (3, 1)):
        booked(rig, start, hours)
    with pytest.raises(CronwiseError, match=r"booking 3 .* and booking 2"):
        booked(rig, 2, 2)
    with pytest.raises(CronwiseError, match="booking 4"):
        booked(rig, 3, 1, whole=True)
    with pytest.raises(BadInput, match="booked beyond"):
        set_resource(rig.space, "db", {"capacity": 1})


def test_a_booking_holds_runs_up_and_says_which(rig):
    rig.show_a_daemon()
    rig.add("job", cron="0 2,5,9 * * *", resource="db")
    assert [format_instant(item.start)[11:16] for item in booked(rig, 1, 4).held_up] == ["02:00"]
    booked(rig, 8, 4)
    rig.live("3h")
    assert "db, which is booked by" in why(rig, "job")[0] and not rig.started
    rig.live("7h")
    assert rig.runs("job")[0].started_at == rig.now - 5 * HOUR
    unbook(rig.space, "2")
    rig.step()
    assert running(rig) == ["job"]
    assert "Waited 1h for a booking of db" in why(rig, "job")[0]


def reminded(rig, length):
    """The time of each reminder's delivery, and of its slot."""
    found = []
    for _ in range(length):
        rig.restart()
        rig.live("10m")
        while orders := rig.end_tasks():
            found += [
                (format_instant(rig.now)[11:16], o.env["CRONWISE_SCHEDULED_AT"][11:16])
                for o in orders
            ]
    return found


def test_reminders_come_once_follow_a_move_and_go_with_a_skip(rig):
    rig.add("job", cron="0 * * * *", remind="20m", on_remind="tell")
    move_occurrence(rig.space, "job", "02:00", "02:30")
    skip_occurrence(rig.space, "job", "03:00")
    assert reminded(rig, 22) == [("00:40", "01:00"), ("02:10", "02:30"), ("03:40", "04:00")]
    move_occurrence(rig.space, "job", "05:00", "03:55")
    assert reminded(rig, 4) == [("03:50", "03:55")]
    pause_jobs(rig.space, ["job"], None)
    assert reminded(rig, 12) == []


def test_a_reminder_that_waits_for_its_target_is_dropped_with_its_slot(rig):
    rig.add("job", cron="0 1 * * *", remind="1h", on_remind="tell")
    rig.step()
    assert rig.end_tasks(exit_code=1)
    skip_occurrence(rig.space, "job", None)
    assert reminded(rig, 1) == []


def test_a_reminder_is_not_repeated_after_an_undone_skip_or_a_step_back(rig):
    rig.add("job", cron="0 1 * * *", remind="1h", on_remind="tell")
    assert len(reminded(rig, 1)) == 1
    skip_occurrence(rig.space, "job", None)
    assert reminded(rig, 1) == []
    undo_exception(rig.space, "job", None)
    assert reminded(rig, 5) == []
    rig.jump("-30m")
    assert reminded(rig, 4) == []


def test_a_long_notice_leaves_out_none_of_the_nearest_slots(rig):
    rig.add("job", every="1m", remind="1d")
    rig.live("5m")
    slots = [each.detail["of_slot"][11:16] for each in rig.events() if each.kind == "job.reminder"]
    assert slots == [f"00:{minute:02}" for minute in range(1, 56)]


def test_a_reminder_that_could_not_be_sent_in_time_is_dropped(rig):
    rig.add("job", cron="0 1 * * *", remind="1h", on_remind="tell")
    rig.step()
    assert rig.end_tasks(exit_code=1)
    rig.jump("2h")
    assert reminded(rig, 1) == []


def test_a_reminder_is_queued_once_through_kill_9_and_reaches_each_target(cronwise):
    with http_server() as one, http_server() as other:
        targets = [f"--notify=json://{server.place}/" for server in (one, other)]
        cronwise(
            "add", "job", "--at", f"@{int(time.time()) + 602}", "--remind", "10m", *targets, "true"
        )

        def queued():
            daemon = cronwise.daemon()
            events = [event["event"] for event in cronwise.json("events")]
            daemon.kill()
            daemon.wait()
            return "job.reminder" in events

        wait_for(queued, "the reminder")
        cronwise.daemon()
        wait_for(lambda: cronwise.sql("SELECT state FROM outbox") == [("sent",)] * 2, "delivery")
        assert len(one.accepted) == len(other.accepted) == 1
    assert [event["event"] for event in cronwise.json("events")].count("job.reminder") == 1
