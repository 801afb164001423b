import json

from cronwise.operations.insight.digest import make_digest
from cronwise.operations.insight.digest_text import headline, sections
from support.servers import http_server


def digest_of_the_last_day(rig):
    digest = make_digest(rig.space, rig.now - 24 * 3_600_000)
    return digest, dict(sections(digest, "UTC"))


def test_it_tells_what_failed_was_missed_is_overdue_was_slow_and_changed(rig):
    rig.show_a_daemon()
    rig.add("steady", cron="0 */6 * * *", catch_up="skip")
    rig.add("flaky", cron="0 */6 * * *")
    rig.add("broken", cron="0 */6 * * *", expect_every="30h")
    for number in range(8):  # The failures of the first day are too old to count.
        rig.live("6h", finishing=False)
        rig.finish("steady", exit_code=0, duration=300_000 if number == 6 else 60_000)
        rig.finish("flaky", exit_code=int(number in (0, 6)), duration=50_000 + number * 5000)
        rig.finish("broken", exit_code=2, duration=1000)
    rig.edit("flaky", timeout="1h")
    rig.jump("7h")
    assert len(digest_of_the_last_day(rig)[1]["Overdue"]) == 3  # No daemon has seen the slots.
    rig.step()
    rig.finish("broken", exit_code=2)
    rig.finish()

    digest, text = digest_of_the_last_day(rig)
    assert headline(digest) == "2 jobs failed, 1 job missed runs and 1 job fell overdue"
    found = json.loads(json.dumps(digest.to_json()))
    failed = [(each["job"], each["count"], each["recovered"]) for each in found["failed"]]
    assert failed == [("broken", 4, False), ("flaky", 1, True)]
    assert [(each["job"], each["count"]) for each in found["missed"]] == [("steady", 1)]
    assert [(each["job"], each["kind"]) for each in found["overdue"]] == [("broken", "no_success")]
    assert [(e["job"], e["duration"], e["usual"]) for e in found["slow"]] == [("steady", 300, 60)]
    assert [(each["job"], each["event"]) for each in found["changed"]] == [("flaky", "job.changed")]
    assert "broken failed 4 times" in text["Failed"][0] and "exit 2" in text["Failed"][0]
    assert "timeout unset -> '1h'" in text["Changed"][0]


def test_cronwise_can_schedule_it_as_a_message(cronwise):
    assert "the scheduler is not working" in cronwise("report").stdout.lower()
    assert "no target" in cronwise("report", "--notify", status=2).stderr
    with http_server() as server:
        cronwise.configure(f'notify = "json://{server.place}/"')
        cronwise.daemon()
        cronwise("at", "now", "--name", "backup", "--notify", "none", "exit 3")
        cronwise("wait", status=3)
        cronwise("at", "now", "--name", "morning", "--", "cronwise", "report", "--notify")
        cronwise("wait", "morning")
        (message,) = [json.loads(request.body) for request in server.accepted]
    assert message["title"].endswith(": 1 job failed")
    assert "backup failed" in message["message"] and "cronwise why backup" in message["message"]
    assert "not sent" in cronwise("report", "--notify", status=1).stderr
