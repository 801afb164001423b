"""A home with some of everything in it, made by the release, in which nothing moves any more."""

import time
from datetime import UTC, datetime, timedelta

import tomli_w

from support import processes
from support.batch import batch
from support.product import gate
from support.release import loads
from support.waiting import wait_for

# Given to the daemon or worker of the current code, it lets the jobs succeed that failed before.
FIXED = {"FIXED": "yes"}
BROKEN = 'echo "attempt $CRONWISE_ATTEMPT"; [ "$FIXED" ] || exit 3'
HANGS = "sleep 600"
LEAP_DAYS = "0 0 29 2 *"  # It has slots to backfill, and none comes during a test.
BACKFILLED = {"cron": LEAP_DAYS, "until": "2049-01-01"}  # With no end, planning takes seconds.
CRONTAB = f"# Kept as it is\nMAILTO=''\nGREETING=hello\n{LEAP_DAYS} echo $GREETING%input\n"

# These tick until each has the row that it is here for. Then they become manual jobs.
TICK = 0.3
TICKING = {
    "late-skip": {"catch_up": "skip"},
    "late-latest": {},
    "late-limit": {"catch_up": "all", "catch_up_limit": 1},
    "late-window": {"catch_up": "all", "catch_up_window": "1ms"},
    "avoiding": {"avoid": "busy.ics"},
    "breaker": {"command": "exit 1", "break_after": 1, "break_for": "30d"},
    "paused": {},
    "cancelled": {},
}

JOBS = {
    "a": {"command": BROKEN, "group": "theirs", "tag": ["nightly"]},
    "b": {"after": "a", "group": "ours", "command": 'echo ROWS=7 >>"$CRONWISE_OUTPUT"'},
    "c": {"after": "b", "group": "ours", "command": 'echo "$CRONWISE_IN_ROWS rows"'},
    "page": {"after": "a:failure"},
    "after-paused": {"after": "paused"},
    "old-name": {"command": BROKEN},
    "after-renamed": {"after": "old-name"},
    "nest": {"flow": "inner"},
    "inner": {"command": 'echo ROWS=2 >>"$CRONWISE_OUTPUT"'},
    "inner-step": {"after": "inner", "command": BROKEN},
    "inner-last": {"after": "inner-step"},
    "outsider": {"after": "inner-step", "group": "ours"},
    "after-nest": {"after": "nest"},
    "killed-nest": {"flow": "stuck"},
    "stuck": {"command": HANGS},
    "after-stuck": {"after": "stuck"},
    "fast": {"fail_fast": True},
    "fast-fails": {"after": "fast", "command": BROKEN},
    "fast-stopped": {"after": "fast", "command": f'[ "$FIXED" ] || {HANGS}'},
    "fast-unreached": {"after": "fast-stopped"},
    "history": BACKFILLED | {"resource": "db", "command": "echo $CRONWISE_SCHEDULED_AT"},
    "history-step": {"after": "history"},
    "never-needed": {"after": "history:failure"},
    "half-filled": BACKFILLED | {"command": "echo $CRONWISE_SCHEDULED_AT"},
    "given-up": BACKFILLED | {"resource": "booked"},
    "retry-due": {"command": f'[ "$FIXED" ] || {{ {gate("retry")}; }}; {BROKEN}', "retries": 1}
    | {"retry_delay": "1ms"},
    "retry-later": {"command": BROKEN, "retries": 2, "retry_delay": "30d"},
    "retry-dropped": {"command": BROKEN, "retries": 1, "retry_delay": "30d"},
    "superseded": {"command": BROKEN, "retries": 1, "retry_delay": "30d"},
    "spent": {"command": BROKEN, "retries": 1, "retry_delay": "1ms"},
    "permanent": {"command": BROKEN, "retries": 1, "no_retry_on": "3"},
    "signalled": {"command": "kill -USR1 $$"},
    "slow": {"command": HANGS, "timeout": "100ms"},
    "unmailed": {"command": HANGS, "timeout": "100ms", "mail_to": "me", "mail_on": "failure"},
    "lost": {"command": gate("lost")},
    "no-folder": {"cwd": "missing"},
    "no-secret": {"secret": {"KEY": "file:missing"}},
    "secret": {"secret": {"KEY": "cmd:echo swordfish"}, "command": "echo $KEY é"},
    "bad-value": {"command": 'echo nonsense >>"$CRONWISE_OUTPUT"'},
    "not-ready": {"when": "false", "when_timeout": "1ms"},
    "needy": {"needs": "spent"},
    "overlapping": {"command": HANGS},
    "queueing": {"command": HANGS, "overlap": "queue", "max_queued": 1},
    "limited": {"command": HANGS, "overlap": "allow", "max_running": 1},
    "replacing": {"command": HANGS, "overlap": "replace"},
    "crowded-out": {},
    "held": {"resource": "booked"},
    "removed": {},
    "calendar": {"rrule": "FREQ=DAILY", "start": "2048-02-01 09:00", "tz": "Europe/Berlin"}
    | {"workdays": "weekdays", "roll": "next", "avoid": "busy.ics", "jitter": "5m"}
    | {"duration": "1h", "resource": "db", "description": "Every working day"},
}

# So that a row which the scene fails to make is noticed: its job, and the release's words for it.
REASONS = [
    ("late-skip", "policy is skip"),
    ("late-latest", "only the latest"),
    ("late-limit", "catch-up limit"),
    ("late-window", "catch-up window"),
    ("avoiding", "--avoid calendar"),
    ("breaker", "breaker"),
    ("paused", "paused before it could run"),
    ("paused", "was paused"),
    ("cancelled", "cancelled before it could run"),
    ("b", "upstream a "),
    ("c", "upstream b "),
    ("after-paused", "did not run"),
    ("after-renamed", "upstream old-name"),
    ("never-needed", "upstream history"),
    ("nest", "in its flow"),
    ("killed-nest", "killed by"),
    ("stuck", "which it is part of"),
    ("fast-stopped", "fails fast"),
    ("fast-unreached", "upstream fast-stopped"),
    ("after-stuck", "which it is part of"),
    ("unmailed", "timeout; its output was not mailed"),
    ("given-up", "backfill"),
    ("retry-dropped", "paused"),
    ("superseded", "superseded"),
    ("slow", "timeout"),
    ("lost", "runner died"),
    ("no-folder", "working folder"),
    ("no-secret", "KEY"),
    ("bad-value", "CRONWISE_OUTPUT"),
    ("not-ready", "--when did not succeed"),
    ("overlapping", "previous run"),
    ("overlapping", "killed by"),
    ("queueing", "max-queued"),
    ("queueing", "cancelled"),
    ("limited", "max-running"),
    ("replacing", "replaced"),
    ("crowded-out", "max_queue_length"),
]


def calendar(summary, start, end):
    times = [f"DTSTART:{start:%Y%m%dT%H%M%SZ}", f"DTEND:{end:%Y%m%dT%H%M%SZ}"]
    event = ["BEGIN:VEVENT", "UID:one", f"SUMMARY:{summary}", *times, "END:VEVENT"]
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *event, "END:VCALENDAR", ""])


def build(old, start_nodes):
    """Returns the tokens that it made.

    `start_nodes()` returns the daemon and then any workers, each with `--drain 0`.
    """
    tokens = _define(old)
    daemon, *workers = start_nodes()
    _lose_a_run(old)
    _end_runs_in_every_way(old)

    daemon.stop()
    old.open_gate("retry")  # It fails with no daemon there, so its retry is left to the next.
    _wait_for_rows(old, ("retry-due", "queued"))
    for worker in workers:
        worker.stop()
    wait_for(lambda: not old.processes(), "the release's processes to end")
    batch(old, "backfill half-filled --from 2012-01-01 --to 2020-12-31")

    assert _missing(old, REASONS) == []
    for module in ("cronwise.runner.main", "cronwise.runner.launcher"):
        assert loads(old, "release", module), module
    assert loads(old, "release", "cronwise.cluster" if workers else "cronwise.daemon")
    return tokens


def restore_once(old):
    """For the rows that a restore leaves. Call it before `build`."""
    batch(old, "add restored --every 100ms true", "backup early.db")
    _let_slots_pass(0.1)
    batch(old, "restore early.db", "edit restored --manual")
    assert _missing(old, [("restored", "restored")]) == []


def _let_slots_pass(seconds):
    end = time.time() + seconds
    wait_for(lambda: time.time() > end, "slots to pass with no daemon")


def _define(old):
    now = datetime.now(UTC)
    busy = calendar("Freeze", now - timedelta(days=1), now + timedelta(days=30))
    (old.folder / "busy.ics").write_text(busy)
    sendmail = old.folder / "sendmail"
    sendmail.write_text("#!/bin/sh\nexit 75\n")
    sendmail.chmod(0o700)
    old.env["PATH"] = f"{old.folder}:{old.env['PATH']}"
    (old.folder / "crontab").write_text(CRONTAB)
    jobs = {name: {"every": TICK} | job for name, job in TICKING.items()} | JOBS
    for name, job in jobs.items():
        is_manual = not job.keys() & {"every", "cron", "rrule", "after"}
        jobs[name] = ({} if "flow" in job else {"command": "true"}) | job
        jobs[name] |= {"manual": True} if is_manual else {}
    (old.folder / "jobs.toml").write_text(tomli_w.dumps({"jobs": jobs}))
    admin, ours, *_ = batch(
        old,
        "token create boss --role admin",
        "token create team --role viewer --group ours",
        "token create former --role operator",
        "token revoke former",
        "apply jobs.toml",
        "crontab crontab",
        "resource set db --capacity 2 --rate 100/m",
        "resource book db --from 2048-02-28 --for 2d --note upgrade",
        "resource book booked --for 30d --all",
        "group set ours --workers 3 --weight 2",
        "skip calendar 2048-03-03",
        "move calendar 2048-03-04 --to 14:00",
    )
    _let_slots_pass(3 * TICK)
    batch(old, "pause paused", "cancel cancelled")
    return {"admin": admin.strip(), "ours": ours.strip()}


def _lose_a_run(old):
    """First, while no other run shares its runner."""
    wanted = [row for row in REASONS if row[0] in TICKING and row[0] != "paused"]
    _wait_for_rows(old, *wanted)
    batch(old, *(f"edit {name} --manual" for name in TICKING), "run lost")
    wait_for(lambda: _unfinished(old) == {"lost"}, "the ticking jobs to end")
    processes.kill(processes.parent_of(old.at_gate("lost")))
    _wait_for_rows(old, ("lost", "lost"))


def _end_runs_in_every_way(old):
    hanging = ["overlapping", "queueing", "limited", "replacing"]
    flows = ["a", "old-name", "nest", "killed-nest", "fast"]
    retried = ["retry-later", "retry-dropped", "superseded"]
    others = "retry-due spent permanent signalled slow no-folder no-secret secret bad-value"
    others += " not-ready needy held removed unmailed"
    batch(
        old,
        *(f"run {name}" for name in [*hanging, *retried, *others.split()]),
        *(f"run {name} --downstream" for name in flows),
        "backfill history --from 2016-01-01 --to 2020-12-31 --downstream",
        "backfill given-up --from 2016-01-01 --to 2020-12-31",
        "run queueing",
    )
    _wait_for_rows(
        old,
        *((name, "running") for name in [*hanging, "stuck", "retry-due"]),
        *((name, "queued") for name in [*retried, "given-up"]),
        ("permanent", "failed"),
        ("unmailed", "not mailed"),
        ("after-renamed", "skipped"),
    )
    for name in ("overlapping", "queueing", "limited"):
        old("run", name, status=1)
    old.configure("max_queue_length = 1")  # The command reads it, and the daemon never does.
    old("run", "crowded-out", status=1)
    old.configure("")
    batch(
        old,
        "run replacing",
        "run superseded",
        "pause retry-dropped --for 30d",
        "kill overlapping",
        "kill limited",
        "kill killed-nest",
        "cancel queueing replacing --kill",
        "backfills --cancel 2",
        "dismiss --job permanent",
        "edit old-name --name new-name",
        "remove removed --yes",
    )
    waiting = {"retry-due", "retry-later", "superseded", "needy", "held"}

    def is_still():
        runs = old.runs()
        unfinished = {run["job"] for run in runs if run["finished_at"] is None}
        last = [run for run in runs if run["job"] == "superseded"][-1]
        return unfinished == waiting and last["waits_for"] == "retry"

    wait_for(is_still, "the other runs to end", deadline=60)


def _unfinished(old):
    return {run["job"] for run in old.runs() if run["finished_at"] is None}


def _missing(old, wanted):
    runs = old.runs()
    return [
        (job, words)
        for job, words in wanted
        if not any(
            run["job"] == job and (words == run["status"] or words in (run["reason"] or ""))
            for run in runs
        )
    ]


def _wait_for_rows(old, *wanted):
    wait_for(lambda: not _missing(old, wanted), f"the rows {wanted}", deadline=60)
