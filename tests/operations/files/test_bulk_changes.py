"""Large files are planned without the lock, and written in bulk."""

from contextlib import closing

import pytest
import tomli_w

from cronwise.core.errors import BadInput
from cronwise.core.time.instants import format_instant
from cronwise.operations.files.importing import apply_job_file, load_file
from cronwise.operations.files.inputs import Input
from cronwise.operations.files.storing import ImportOptions
from cronwise.operations.jobs import draft
from cronwise.operations.jobs.lifecycle import cancel_jobs, pause_jobs, resume_jobs
from cronwise.operations.jobs.remove import remove_jobs
from support.etc import import_crontab
from support.flows import statuses, steps_under_the_lock
from support.rig import Rig


def apply(rig, jobs, meanwhile=(), resources=(), **mode):
    """Each function of `meanwhile` is called in the middle of one try at planning."""
    interruptions = iter(meanwhile)

    def progress(items, label):
        yield from items
        if label == "Storing":
            next(interruptions, lambda: None)()

    document = {"defaults": {"command": "true"}, "jobs": jobs, "resources": dict(resources)}
    file = Input("jobs", "jobs", "/", tomli_w.dumps(document).encode())
    return apply_job_file(rig.space, file, ImportOptions(progress=progress, **mode))


def many(count=30, **options):
    return {f"job-{n}": {"every": "1h", **options} for n in range(count)}


def dump(rig):
    """The ids of revisions and events may differ, since the order of writing does."""
    db, store = rig.space.store._db, rig.space.store
    return {
        "jobs": [
            {**vars(job), "revision": None, "spec": None} for job in store.jobs.all(ended_too=True)
        ],
        "events": sorted(db.rows("SELECT at, kind, job_id, job, detail FROM events"), key=repr),
        "runs": sorted(db.rows("SELECT job_id, slot, slots, status, cause FROM runs"), key=repr),
        "revisions": sorted(db.rows("SELECT job_id, created_at, definition FROM revisions")),
    } | {name: sorted(db.rows(f"SELECT * FROM {name}")) for name in ("links", "reminders")}


def test_the_bulk_write_stores_what_writing_one_by_one_does(tmp_path, monkeypatch):
    def play(rig):
        first = many(resource="db") | {
            "often": {"every": "1s"},
            "next": {"after": "often"},
            "once": {"in": "1s"},
            "calm": {"every": "1d", "avoid": "/no/such.ics"},
            "told": {"every": "1d", "remind": "5m", "on_remind": "true"},
            "held": {"every": "1d", "paused": True},
        }
        names = list(many())
        report = apply(rig, first, resources={"db": {"capacity": 2}})
        yield [(each.job.id, each.job.calendar_id) for each in report.changes]
        rig.live("2s", finishing=False)
        rig.edit("job-1", timeout=5)
        yield apply(rig, first | many(every="2h") | {"often": {"every": "2s"}}).warnings
        yield pause_jobs(rig.space, [*names, "often"], 60_000) and None
        yield resume_jobs(rig.space, [*names, "often"]) and None
        yield [job.name for job in apply(rig, many(5), prune=True).missing]
        rig.jump("1m")
        yield apply(rig, first).warnings
        yield cancel_jobs(rig.space, names, kill=False) and None
        yield remove_jobs(rig.space, names) and None
        yield rig.add("later", manual=True, cwd="/").id

    stories = []
    for fewest in (1, 10**9):
        monkeypatch.setattr(draft, "FEWEST_IN_BULK", fewest)
        with closing(Rig(tmp_path / str(fewest))) as rig:
            rig.caller = rig.caller._replace(folder="/")
            stories.append([(result, dump(rig)) for result in play(rig)])
    for in_bulk, one_by_one in zip(*stories, strict=True):
        assert in_bulk == one_by_one


@pytest.mark.sqlite_only
def test_the_statements_under_the_lock_do_not_grow_with_the_file(rig):
    def statements(work):
        store, seen = rig.space.store, []
        store._db._connection.set_trace_callback(lambda _: seen.append(store.is_in_transaction))
        work()
        return sum(seen)

    def play(count):
        chain = {f"c{count}-{n}": {"after": f"c{count}-{n - 1}"} for n in range(1, count)}
        jobs = chain | {f"c{count}-0": {"every": "1h"}}
        changed = {name: options | {"resource": name} for name, options in jobs.items()}
        text = "".join(f"0 3 * * * echo {n}\n" for n in range(count)).encode()
        tab = Input("tab", f"tab-{count}", "/", text)
        steps = (
            lambda: apply(rig, jobs),
            lambda: apply(rig, changed),
            lambda: apply(rig, changed),
            lambda: pause_jobs(rig.space, list(jobs), None),
            lambda: apply(rig, {}, prune=True),
            lambda: import_crontab(rig.space, tab, None, {}, None, ImportOptions()),
        )
        return list(map(statements, steps))

    assert play(300) == play(30)


def test_slots_that_the_daemon_admits_during_planning_are_accounted_for_once(rig):
    apply(rig, many() | {"often": {"every": "1s"}})
    new = many(timeout=5) | {"often": {"every": "1s", "timeout": 5}}
    apply(rig, new, meanwhile=[lambda: rig.live("3s")])
    assert rig.space.job("often").cursor == rig.now
    rig.live("2s")
    assert statuses(rig, "often") == ["succeeded"] * 5
    assert rig.space.job("often").spec.timeout == 5000


def test_it_plans_again_if_one_of_its_jobs_changed_but_not_for_another_job(rig):
    tries = []
    report = apply(rig, many(), [lambda: rig.add("other", manual=True), lambda: tries.append(2)])
    assert not tries and len(report.changes) == 30
    report = apply(rig, many(timeout=5), [lambda: pause_jobs(rig.space, ["job-3"], None)])
    assert rig.space.job("job-3").state == "paused" and "stays paused" in str(report.warnings)
    report = apply(rig, many(31), [lambda: rig.add("job-30", manual=True)])
    assert report.changes[-1].action == "changed"
    report = apply(rig, many(timeout=6), [lambda: remove_jobs(rig.space, ["job-0"])])
    assert report.changes[0].action == "added"


def test_a_link_that_is_added_meanwhile_cannot_close_a_cycle(rig):
    apply(rig, many())
    rig.add("near", after="job-1")
    rig.add("far", manual=True)
    rig.edit("near", after="far")
    jobs = many() | {"job-0": {"after": "near"}}
    assert "cycle" in str(apply(rig, jobs, [lambda: rig.edit("far", after="job-0")]).errors)


def test_it_ends_however_often_its_jobs_change(rig):
    apply(rig, many())
    edits = [lambda n=n: rig.edit("job-0", timeout=n) for n in (1, 2, 3)]
    apply(rig, many(timeout=9), edits)
    assert rig.space.job("job-0").spec.timeout == 9000


def test_a_dry_run_stores_nothing_and_reports_the_same(rig):
    before = dump(rig)
    dry = apply(rig, many(avoid="/no/such.ics"), dry_run=True)
    assert dump(rig) == before and not rig.space.store.calendars.unused()
    real = apply(rig, many(avoid="/no/such.ics"))
    assert [(c.action, c.job.name) for c in dry.changes] == [
        (c.action, c.job.name) for c in real.changes
    ]


@pytest.mark.parametrize("data", [b"", b" \n\n", b"# nothing yet\n", b"[defaults]\n"])
def test_an_empty_file_prunes_nothing(rig, data):
    apply(rig, many(2))
    with pytest.raises(BadInput, match="is empty"):
        apply_job_file(rig.space, Input("jobs", "jobs", "/", data), ImportOptions(prune=True))
    assert rig.space.store.jobs.count_live() == 2


@pytest.mark.parametrize(
    ("name", "text"), [("a.toml", "[jobs.a]\nevery=1\ncommand='a'"), ("tab", "@daily a\n")]
)
def test_a_daemon_keeps_its_jobs_if_their_file_is_truncated(rig, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    load_file(rig.space, str(tmp_path / name), None, "/")
    (tmp_path / name).write_text("")
    with pytest.raises(BadInput, match="is empty"):
        load_file(rig.space, str(tmp_path / name), None, "/")
    assert rig.space.store.jobs.count_live() == 1


@pytest.mark.sqlite_only
def test_a_long_history_is_removed_in_steps(rig):
    def remove(rows):
        job = rig.add("job", manual=True)
        rig.space.store._db.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)"
            " INSERT INTO runs (job_id, revision, origin, slot, last_slot, trigger, status,"
            " created_at, finished_at) SELECT ?, 1, 'schedule', i, i, 'schedule', 'succeeded', i, i"
            " FROM n",
            [rows, job.id],
        )
        return steps_under_the_lock(rig.space, lambda: remove_jobs(rig.space, ["job"]))

    few, more = remove(2000), remove(20_000)
    assert max(more) <= 1.2 * max(few) and sum(more) <= 12 * sum(few)
    assert not rig.space.store._db.value("SELECT count(*) FROM runs")


def test_new_jobs_with_one_schedule_are_each_due_as_their_own_options_say(rig):
    daily = {"cron": "0 3 * * *", "tz": "UTC"}
    rig.add("plain", **daily)
    slot = format_instant(rig.space.job("plain").due_at)
    variants = [
        {},
        {"tz": "Asia/Tokyo"},
        {"jitter": "1h"},
        {"cron": "~ ~ * * *"},
        {"skip": slot},
        {"move": f"{slot}={slot.replace('T03', 'T04')}"},
        {"also": format_instant(rig.now + 1000)},
        {"start": format_instant(rig.now + 10**9)},
    ]
    jobs = {f"job-{n}-{copy}": daily | each for n, each in enumerate(variants) for copy in "ab"}
    assert not apply(rig, jobs).errors
    stored = [rig.space.job(name) for name in jobs]
    assert [job.due_at for job in stored] == [j.timetable().due_after(j.cursor) for j in stored]
    assert len({job.due_at for job in stored}) >= len(variants)


def test_after_many_new_names_a_taken_one_is_still_found(rig, monkeypatch):
    monkeypatch.setattr(draft, "_FEWEST_TO_READ_NAMES", 5)
    early = rig.add("job-20", manual=True)
    report = apply(rig, many(), meanwhile=[lambda: rig.add("job-25", manual=True)])
    changed = [each.job for each in report.changes if each.action == "changed"]
    assert [job.name for job in changed] == ["job-20", "job-25"]
    assert changed[0].id == early.id
