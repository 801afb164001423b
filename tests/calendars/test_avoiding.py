import gzip
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from cronwise.background.observers import observers_due_at
from support.servers import answer, http_server
from support.waiting import wait_for


def busy(start, end, more=""):
    event = f"BEGIN:VEVENT\nSUMMARY:Freeze\nDTSTART:{start}\nDTEND:{end}\n{more}END:VEVENT\n"
    return f"BEGIN:VCALENDAR\n{event}END:VCALENDAR\n"


ALWAYS, NEVER = (
    busy("20200101T000000Z", "20900101T000000Z"),
    busy("20200101T000000Z", "20200102T000000Z"),
)


@contextmanager
def calendar_server(text):
    state = SimpleNamespace(text=text, answers=[], hangs=False, over=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if state.hangs:
                state.answers.append("hang")
                state.over.wait()
                return
            tag = f'"{hash(state.text)}"'
            status = 304 if self.headers["If-None-Match"] == tag else 200 if state.text else 503
            state.answers.append(status)
            self.send_response(status)
            self.send_header("ETag", tag)
            self.end_headers()
            self.wfile.write(state.text.encode() * (status == 200))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        state.url = f"http://127.0.0.1:{server.server_port}/0123456789secret/team.ics"
        try:
            yield state
        finally:
            state.over.set()
            server.shutdown()


def statuses(cronwise):
    return {run["status"] for run in cronwise.runs("job")}


@pytest.mark.slow
def test_a_url_is_polled_conditionally_and_its_last_good_copy_kept(cronwise):
    cronwise.configure('poll_calendars = "1s"')
    with calendar_server(ALWAYS) as server:
        cronwise("add", "job", "--every", "200ms", "--avoid", server.url, "true")
        assert cronwise.json("next", "job", "-n", "1")[0].startswith("2090")
        cronwise.daemon()
        wait_for(lambda: 304 in server.answers, "a conditional request")
        for server.text, cause in (("", "503"), ("<html>Sign in</html>", "not a whole ICS")):
            wait_for(lambda cause=cause: cause in cronwise("doctor").stdout, "the warning")
        assert statuses(cronwise) == {"skipped"}
        assert "Freeze" in cronwise("why", "job").stdout
        for command in (["doctor"], ["events"], ["export"], ["show", "job"]):
            assert "secret/" not in cronwise(*command).stdout
        server.text = NEVER
        cronwise.wait_for_run("job", "succeeded")

        server.hangs = True
        wait_for(lambda: "hang" in server.answers, "a poll that hangs")
        before = len(cronwise.runs("job"))
        wait_for(lambda: len(cronwise.runs("job")) > before + 3, "runs meanwhile")


def test_a_loaded_job_waits_for_its_calendar_and_a_changed_file_is_read(cronwise):
    (cronwise.folder / "off.ics").write_text(ALWAYS)
    (cronwise.folder / "jobs.toml").write_text(
        "[jobs.job]\ncommand = 'true'\nevery = '100ms'\navoid = 'off.ics'"
    )
    cronwise.daemon("--load", "jobs.toml")
    cronwise.wait_for_run("job", "skipped")
    assert statuses(cronwise) == {"skipped"}
    (cronwise.folder / "off.ics").write_text(NEVER)
    cronwise.wait_for_run("job", "succeeded")
    assert "no such file" in cronwise("edit", "job", "--avoid", "gone.ics", status=2).stderr


def test_a_compressed_calendar_is_avoided_and_no_command_loads_the_client(cronwise):
    year = date.today().year + 1
    body = gzip.compress(busy(f"{year}0504T000000Z", f"{year}0505T000000Z").encode())
    script = "import sys; from cronwise.__main__ import main; main(); print(*sys.modules)"
    with http_server() as server:
        server.answers["/off.ics"] = answer(200, body, Content_Encoding="gzip")
        add = ["add", "job", "--cron", "0 9 * * *", "--tz", "UTC", "--start", f"{year}-05-03"]
        add += ["--avoid", f"http://{server.place}/off.ics", "--ping", f"http://{server.place}/id"]
        for command in ([*add, "true"], ["run", "job"], ["doctor"]):
            arguments = [sys.executable, "-c", script, *command]
            loaded = subprocess.run(arguments, env=cronwise.env, capture_output=True, text=True)
            assert "cronwise.cli.app" in loaded.stdout and "httpx2" not in loaded.stdout
    assert len(server.accepted) == 3
    assert [day[8:10] for day in cronwise.json("next", "job", "-n", "3")] == ["03", "05", "06"]


def test_catching_up_waits_for_an_event_s_end_and_takes_a_slot_outside_it(rig, tmp_path):
    (tmp_path / "off.ics").write_text(
        busy("20261201T030000", "20261201T063000", "RRULE:FREQ=DAILY\n")
    )
    rig.add("job", cron="0 * * * *", avoid=str(tmp_path / "off.ics"))
    rig.read_calendars()
    rig.jump("5h")
    rig.live("90m")
    assert [(status, slot[11:16], count) for status, slot, count in rig.story("job")] == [
        ("missed", "01:00", 1),
        ("skipped", "03:00", 4),
        ("succeeded", "02:00", 1),
    ]
    assert rig.runs("job")[-1].started_at == rig.now


@pytest.fixture
def off(tmp_path):
    (tmp_path / "off.ics").write_text(busy("20270104T080000", "20270104T100000"))
    return tmp_path / "off.ics"


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM calendars",
        "UPDATE calendars SET due_at = 'soon'",
        "UPDATE reminders SET due_at = 'soon'",
    ],
)
def test_a_damaged_calendar_or_reminder_stops_nothing(rig, off, damage):
    rig.add("job", cron="0 7,9 * * *", avoid=str(off), remind="5m")
    rig.read_calendars()
    with closing(sqlite3.connect(rig.home.database)) as db, db:
        db.execute(damage)
    rig.jump("7h")
    rig.step()
    assert isinstance(observers_due_at(rig.daemon_space, can_send=True), int | None)
    rig.read_calendars()
    rig.live("3h")
    assert [run.status for run in rig.runs("job")] == ["succeeded", "skipped"]


@pytest.mark.one_machine_only("the system's zone")
def test_events_without_a_zone_follow_a_local_job_to_another(rig, off):
    rig.add("job", cron="0 9 * * *", tz="local", avoid=str(off))
    rig.read_calendars()
    rig.zone = "America/New_York"
    rig.step()
    rig.read_calendars()
    rig.live("15h")
    assert rig.story("job") == [("skipped", "2027-01-04T14:00:00Z", 1)]


def test_a_slot_is_announced_once_its_event_has_gone(rig, off):
    rig.add("job", cron="0 9 * * *", avoid=str(off), remind="9h")
    rig.read_calendars()
    rig.step()
    assert "job.reminder" not in [event.kind for event in rig.events()]
    off.write_text(NEVER)
    rig.read_calendars()
    rig.step()
    assert "job.reminder" in [event.kind for event in rig.events()]
