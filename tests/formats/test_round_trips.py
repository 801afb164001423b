import tempfile
import tomllib
from contextlib import ExitStack, closing, contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import OPTIONS, SCHEDULE_KEYS
from cronwise.core.text import from_bytes, to_bytes
from cronwise.host.accounts import own_name
from cronwise.operations.files.exporting import export_jobs
from cronwise.operations.files.importing import apply_job_file
from cronwise.operations.files.inputs import Input
from cronwise.operations.files.storing import ImportOptions
from cronwise.operations.jobs.lifecycle import pause_jobs
from support.etc import import_crontab
from support.rig import Rig

pytestmark = pytest.mark.own_rig


@contextmanager
def two_homes():
    with ExitStack() as stack:
        folders = [stack.enter_context(tempfile.TemporaryDirectory()) for _ in range(2)]
        yield [stack.enter_context(closing(Rig(folder))) for folder in folders]


def as_file(text):
    return Input("file", "file", "/elsewhere", to_bytes(text))


any_text = st.one_of(st.text(max_size=8), st.binary(max_size=8).map(from_bytes)).map(
    # The bytes on both sides of a NUL may make one character once it is gone.
    lambda text: from_bytes(to_bytes("x" + text.replace("\0", "")))
)
# By kind, so that an option which is added later is covered without anyone remembering to.
VALUES = {
    "CALENDAR": st.sampled_from(["Mon *-*-1..7 9:00", "daily; *-*~2 18:00 Asia/Tokyo"]),
    "": st.just(True),
    "ACCOUNT": st.just(own_name()),
    "ADDRESS": st.just("a@b.test, c"),
    "DURATION": st.integers(100, 10**9).map(lambda length: f"{length}ms"),
    "EXPR": st.sampled_from(["@reboot", "~ 2 L * *", "*/5 * * * * MON *"]),
    "FROM-TO": st.just("22-6"),
    "K=V": st.dictionaries(any_text.map(lambda name: name.replace("=", "")), any_text, max_size=3),
    "K=SOURCE": st.dictionaries(st.sampled_from(["A", "command"]), any_text.map("cmd:".__add__)),
    "CODES": st.sampled_from(["2", "64-78, 1", [3, 4]]),
    "URL": st.sampled_from(["https://a.test/b", "https://me:secret@a.test/?key=1"]),
    "X": st.just(1),
    "RULE": st.sampled_from(["FREQ=WEEKLY;INTERVAL=2;BYDAY=TU", "freq=daily;count=300"]),
    "weekdays|COUNTRY[-REGION]": st.sampled_from(["weekdays", "de-be"]),
    "DATE|TIME": st.just("2027-02-03"),
    "TIME": st.just("2027-07-01 12:34"),
    "TIME=TIME": st.just("2026-03-01 12:34=2026-03-02 12:34"),
    "FILE|URL": st.just("https://calendar.test/0123456789abcdef/basic.ics"),
    "JOB": st.just("root"),
    "JOB[:ENDING]": st.sampled_from(["root", "root:failure"]),
    "RESOURCE": st.sampled_from(["db", ["db", "été"]]),
    "QUEUE": st.just("gpu"),
    "GROUP": st.just("batch"),
    "N": st.integers(1, 19),
    "CORES": st.just(0.5),
    "SIZE": st.sampled_from(["64 MiB", "1.5 GB"]),
    "WORDS": st.sampled_from(["1500ms", "36h", "weekday at 9", "other friday at 9 and 17:30"]),
    "TAG": st.lists(any_text, max_size=3),
    "ZONE": st.sampled_from(["local", "Asia/Kolkata"]),
    **dict.fromkeys(["COMMAND", "DIR", "FILE", "LINE", "PROGRAM", "TEXT"], any_text),
}
TIMES = {"start": "2027-01-01 00:00:00.5", "at": "2027-06-01 12:00", "until": "2099-01-01"}


def value_for(option):
    if option.kind.words:
        return st.sampled_from(option.kind.words)
    return st.just(TIMES[option.name]) if option.name in TIMES else VALUES[option.kind.metavar]


@st.composite
def options(draw):
    schedule = draw(st.sampled_from([key for key in SCHEDULE_KEYS if key in OPTIONS]))
    others = [name for name in OPTIONS if name not in SCHEDULE_KEYS and draw(st.booleans())]
    left_out = ("command", "resource", "needs", "after") if "flow" in others else ()
    others = [*others, "manual"] if schedule in left_out else others
    drawn = {name: draw(value_for(OPTIONS[name])) for name in (schedule, *others)}
    return {name: value for name, value in drawn.items() if name not in left_out}


@pytest.mark.slow
@pytest.mark.one_machine_only("@reboot")
@settings(max_examples=40)
@given(st.dictionaries(st.sampled_from(["a", "b.c", "été", "env"]), options()), st.booleans())
def test_export_then_apply_gives_the_same_jobs(jobs, pausing):
    with two_homes() as (old, new):
        jobs = {"root": {"manual": True}} | jobs
        for name, given_options in jobs.items():
            old.add(name, **given_options)
        pause_jobs(old.space, list(jobs)[: int(pausing)], None)
        text = export_jobs(old.space, "toml", with_credentials=True).text
        assert tomllib.loads(text.encode().decode())["jobs"].keys() == jobs.keys()

        assert not apply_job_file(new.space, as_file(text), ImportOptions()).errors
        for name in jobs:
            before, after = old.space.job(name), new.space.job(name)
            assert (after.spec, after.state) == (before.spec, before.state)
        again = apply_job_file(
            old.space, as_file(export_jobs(old.space, "toml").text), ImportOptions()
        )
        assert not again.errors
        assert all(change.action == "unchanged" for change in again.changes)


commands = st.lists(
    st.sampled_from(["a", " ", "\\%", "%", "\\", "'", "#", "$X", "é", "\udce9", "="]), max_size=6
).map(lambda pieces: "run" + "".join(pieces))
schedules = st.sampled_from(
    ["@daily", "@reboot", "5/15 * * * *", "0 9 */2 * Friday", "0 9 1 may fri-sun", "~ 3 ? * 1-5/2"]
)
lines = st.one_of(
    st.builds("{} {}{}".format, schedules, st.sampled_from(["", "-n "]), commands),
    st.builds(
        "{}={}".format,
        st.sampled_from(["A", '"B C"', "PATH"]),
        st.sampled_from(["", "x y", "' x'", 'a"b']),
    ),
    st.sampled_from(
        [
            "# About it",
            "",
            "SHELL=/bin/bash",
            "HOME=/srv",
            "CRON_TZ=Asia/Tokyo",
            "CRON_TZ=",
            'MAILTO=""',
            "MAILTO=a@b.test",
            "RANDOM_DELAY=3",
        ]
    ),
)


def behaviour(rig):
    """Everything but the spelling of the schedule."""
    described = []
    for job in sorted(rig.space.store.jobs.all(ended_too=False), key=lambda job: job.id):
        slots = job.timetable().newest(30, rig.now, rig.now + 400 * 86_400_000)
        described.append((job.name, job.spec.all_options() | {"cron": job.spec.at_boot}, slots))
    return described


@pytest.mark.slow
@pytest.mark.one_machine_only("@reboot")
@settings(max_examples=60)
@given(st.lists(lines, max_size=8))
def test_import_export_import_gives_the_same_jobs(file_lines):
    with two_homes() as (old, new):
        assert not import_crontab(
            old.space, as_file("\n".join(file_lines)), "user", {}, None, ImportOptions()
        ).errors
        written = export_jobs(old.space, "crontab")
        assert not import_crontab(
            new.space, as_file(written.text), "user", {}, None, ImportOptions()
        ).errors
        assert behaviour(new) == behaviour(old), written.text


@given(
    st.lists(
        st.one_of(
            st.binary(max_size=3),
            st.sampled_from(
                [
                    b"[jobs.a]\n",
                    b"jobs",
                    b"env",
                    b"at",
                    b"command",
                    b"=",
                    b"1",
                    b"[]",
                    b"{}",
                    b"\n",
                    b"'x'",
                ]
            ),
        ),
        max_size=12,
    )
)
def test_arbitrary_bytes_as_a_job_file_are_read_or_refused(tmp_path_factory, pieces):
    with closing(Rig(tmp_path_factory.getbasetemp() / "bytes-as-toml")) as rig:
        try:
            report = apply_job_file(
                rig.space, Input("f", "f", "/", b"".join(pieces)), ImportOptions(dry_run=True)
            )
        except BadInput as refusal:
            assert "is not valid" in str(refusal)
        else:
            assert all(error.message for error in report.errors)


@pytest.mark.parametrize(
    ("given_options", "line", "note"),
    [
        ({"every": "15m"}, "*/15 * * * * cd ", "follows the clock"),
        (
            {"cron": "@daily", "timeout": "1h"},
            "@daily cd ",
            "cannot express --catch-up latest, --overlap skip and --timeout",
        ),
        (
            {"cron": "@daily", "tz": "Asia/Tokyo"},
            "CRON_TZ=Asia/Tokyo",
            "Debian's cron ignores CRON_TZ",
        ),
        ({"every": "10s"}, None, "cannot repeat every 10s"),
        ({"manual": True}, None, "no manual jobs"),
        ({"cron": "0 9 L * *"}, None, "no L, W or #"),
        ({"cron": "@daily", "command": "a\nb"}, None, "single line"),
        ({"cron": "@daily", "env": "A=x\n@daily b"}, None, "cannot quote"),
    ],
)
def test_export_says_what_cron_cannot_express(rig, given_options, line, note):
    rig.add("job", **given_options)
    written = export_jobs(rig.space, "crontab")
    active = [each for each in written.text.splitlines() if each and each[0] != "#"]
    assert any(each.startswith(line) for each in active) if line else not active
    assert any(note in each for each in written.notes) and note in written.text
