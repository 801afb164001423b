import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cronwise.core.errors import BadInput
from cronwise.core.schedule.cron.days import matching_days
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.formats.dialects import DIALECT_DEFAULTS, Reading, dialect_of, read_dialect
from cronwise.formats.naming import suggest_name
from cronwise.host.accounts import own_name
from cronwise.host.text_files import decode_text
from support.rig import instant

NOW = instant("2027-01-04T00:00:00Z")


def read(data, dialect="user", zone="UTC"):
    text = decode_text(data.encode() if isinstance(data, str) else data, "the file")
    return read_dialect(text, Reading(dialect, NOW, zone, {"base_env": "cron"}))


def specs(data, dialect="user", **options):
    parsed = read(data, dialect, **options)
    assert not parsed.errors
    return [entry.spec for entry in parsed.entries]


def test_a_job_keeps_crons_habits(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    (spec,) = specs("# Unrelated\n\n# Nightly\n# copy\n0 2 * * * rsync -a a b # and this\n")
    assert (spec.command, spec.description) == ("rsync -a a b # and this", "Nightly copy")
    assert (spec.cwd, spec.env, spec.tz) == (str(tmp_path), {}, "local")
    assert (spec.overlap, spec.catch_up, spec.mail_to) == ("allow", "skip", own_name())


@pytest.mark.parametrize("comment", ["#0 3 * * * old", "# m h  dom mon dow   command", "#####"])
def test_some_comments_describe_nothing(comment):
    assert specs(f"{comment}\n@daily true")[0].description is None


@pytest.mark.parametrize(
    ("written", "command", "stdin"),
    [
        (r"date +\%F", "date +%F", None),
        ("sort%b%a", "sort", "b\na\n"),
        ("cat%a%", "cat", "a\n"),
        ("cat%%", "cat", "\n"),
        ("cat%", "cat", None),
        (r"cat%5\% a\b\\%c", "cat", "5% a\\b\\%c\n"),
        (r"echo \\%in", "echo \\\\", "in\n"),
    ],
)
def test_percent(written, command, stdin):
    (spec,) = specs(f"@daily {written}")
    assert (spec.command, spec.stdin) == (command, stdin)


def test_assignments_apply_downwards_unexpanded():
    first, second = specs(
        '@daily one\nA = two  words \t\nB=\'  "padded" \'\n"C D"=$A # kept\nE=\n@daily two\nF=1'
    )
    assert first.env == {}
    assert second.env == {"A": "two  words", "B": '  "padded" ', "C D": "$A # kept", "E": ""}


def test_crons_own_variables():
    plain, moved, back = specs(
        "TZ=Asia/Tokyo\n-@daily a\n"
        "SHELL=/bin/bash\nHOME=/srv\nCRON_TZ=europe/oslo\nRANDOM_DELAY=5\nMAILTO=a@b.test\n"
        "0~9 1 * * * -n b\n"
        'CRON_TZ=""\nMAILTO=""\n@daily c\n'
    )
    assert (plain.command, plain.tz) == ("a", "local")
    assert (moved.shell, moved.cwd, moved.tz) == ("/bin/bash", "/srv", "Europe/Oslo")
    assert (moved.jitter, moved.mail_to, moved.mail_on) == (300_000, "a@b.test", "failure")
    assert (moved.command, back.tz, back.mail_to) == ("b", "local", None)


def test_a_system_crontab_names_an_account():
    (spec,) = specs("17 *\t* * *\troot\t-n cd / && run-parts x", "system")
    assert (spec.user, spec.mail_to, spec.command) == ("root", "root", "cd / && run-parts x")
    assert read("@daily /usr/bin/tool --flag", "system").errors
    paths = ["/etc/crontab", "/etc/cron.d/x", "/etc/anacrontab", "/srv/crontab"]
    assert [dialect_of(path) for path in paths] == ["system", "system", "anacron", "user"]


def test_every_bad_line_is_named():
    bad = [
        "61 * * * * a",
        "* * * * * * a",
        "@often a",
        "0 1 * * *",
        "export A=1",
        'A="x" # no',
        "CRON_TZ=Mars/Base",
        "RANDOM_DELAY=soon",
        "@daily -x a",
        "@daily a\0b",
        "@daily " + "x" * 70_000,
    ]
    parsed = read("\n".join(line for each in bad for line in (each, "@daily good")))
    assert [note.line for note in parsed.errors] == list(range(1, 2 * len(bad), 2))
    assert len(parsed.entries) == len(bad)


@pytest.mark.parametrize(
    ("line", "words", "kept"),
    [
        ("@daily tar cf $(date +%F).tar .", "bare %", 1),
        ("@daily date +%s > stamp", "bare %", 1),
        ("@daily curl http://localhost/a%20b", "bare %", 1),
        ("@daily tar cf /b/x-%Y.tar .", "bare %", 1),
        ("@daily date +\\%H%M", "bare %", 1),
        ("@daily echo a\\\\b", "Debian's cron", 1),
        ("0 0 1 1 * 2090 true", "For a year", 1),
        ("WHO=me # for now", "part of the value", 0),
        ("PATH=$PATH:/opt/bin", "does not expand", 0),
        ("OUT=~/out", "does not expand ~", 0),
        ("0 0 31 4 * true", "never fires", 0),
        ("0 22-2 * * * true", "backwards", 0),
        ("0 5,22-2 * * * true", "backwards", 1),
        ("0 5 20-10 * mon true", "backwards", 1),
        ("@daily root /usr/bin/true", "--format system", 1),
    ],
)
def test_traps_are_warned_of_by_line(line, words, kept):
    parsed = read(f"@daily cat%meant as input\n{line}")
    (note,) = parsed.warnings
    assert note.line == 2 and words in note.message
    assert len(parsed.entries) == 1 + kept


CLEAN = "# Café\nA=b c\n\n0 9 * jan mon echo 'é x'\n@daily date +\\%F\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.rstrip().encode(),
        CLEAN.replace("0 9 * jan mon ", "\t0\t9 \t*\tjan\tmon\t").encode(),
        CLEAN.replace("0 9 * jan mon ", "0\xa09\xa0*\xa0 jan\u202fmon\xa0").encode(),
        CLEAN.replace("@daily date ", "@daily\xa0date\xa0").encode(),
        CLEAN.replace("\n\n", "\n \n\xa0\n\t\n").encode(),
        CLEAN.replace("@daily", "@Daily").encode(),
        CLEAN.replace("jan mon", "JAN Mon").encode(),
        f"```cron\n{CLEAN}```\n".encode(),
    ],
)
def test_a_file_is_read_however_it_was_saved(saved):
    assert specs(saved) == specs(CLEAN)


def test_bytes_that_are_not_utf8_are_kept():
    assert os.fsencode(specs(b"@daily echo caf\xe9 \xff\n")[0].command) == b"echo caf\xe9 \xff"


def test_anacron():
    daily, third, monthly = specs(
        'START_HOURS_RANGE=6-22\nA = "kept"\n1 5 a date +%F\n'
        "3\t70\tb one \\\ntwo\n@monthly 0 c true",
        "anacron",
        zone="Australia/Sydney",
    )
    assert (daily.cron, daily.command, daily.env["A"]) == ("5 6 * * *", "date +%F", ' "kept"')
    assert (daily.catch_up, daily.catch_up_hours, daily.overlap) == ("latest", "6-22", "skip")
    assert (third.every, third.command) == (3 * 86_400_000, "one  two")
    assert third.start == instant("2024-01-01T07:10:00+10:00")
    assert monthly.cron == "0 6 1 * *"
    assert [note.line for note in read("x 1 a b\n1 x a b\n1 1 a", "anacron").errors] == [1, 2, 3]


def test_supercronic():
    found = specs(
        "A='1'\n*/5 * * * * * * a %F\n0 9 * * * 2090 b\n0 9 * * * 7z c\nA=2\nCRON_TZ=Asia/Tokyo",
        "supercronic",
    )
    assert [(spec.cron, spec.command) for spec in found] == [
        ("*/5 * * * * * *", "a %F"),
        ("0 0 9 * * * 2090", "b"),
        ("0 9 * * *", "7z c"),
    ]
    assert {(spec.env["A"], spec.tz, spec.mail_to) for spec in found} == {("2", "Asia/Tokyo", None)}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/usr/bin/restic backup ~/docs >/dev/null 2>&1", "restic-backup"),
        ("cd /srv/app && LANG=C nice -n 19 python3 tools/report.py --all", "report"),
        ("flock -n /tmp/x.lock $HOME/bin/sync.sh", "sync"),
        (
            "test -x /usr/sbin/anacron || { cd / && run-parts --report /etc/cron.daily; }",
            "run-parts-cron.daily",
        ),
        ("./sauvegarde-été", "sauvegarde-été"),
        ("flock -n /tmp/x /usr/bin/backup", "backup"),
        ("perl -e 'sleep int(rand(60))' && certbot renew", "certbot-renew"),
        ("/bin/bash -l -c 'cd /app && rake db:clean'", "rake-db-clean"),
        ("timeout 5m 7z a x", "7z-a"),
        ("./2024", "job-2024"),
        (":", "job"),
    ],
)
def test_names(command, name):
    assert suggest_name(command) == name


PIECES = [
    b"* ",
    b"5 ",
    b"1-",
    b"@daily ",
    b"\n",
    b"%",
    b"\\",
    b"=",
    b'"',
    b"HOME",
    b"-n ",
    b"\xff\xfe",
]


@given(
    st.lists(st.one_of(st.sampled_from(PIECES), st.binary(max_size=3)), max_size=25),
    st.sampled_from(sorted(DIALECT_DEFAULTS)),
)
def test_arbitrary_bytes_are_read_or_refused(pieces, dialect):
    try:
        parsed = read(b"".join(pieces), dialect)
    except BadInput as refusal:
        assert "is not valid utf-" in str(refusal)
    else:
        assert all(note.line for note in parsed.errors)
        assert all(entry.spec.command.strip() for entry in parsed.entries)


@pytest.mark.parametrize(
    ("day_fields", "days"),
    [
        ("*/10 * mon", [1, 4, 11]),
        ("2 * */3", [2, 3, 6, 9, 10]),
        ("*/9 * */5", [1, 3, 8, 10]),
        ("*/5 * *", [1, 6, 11]),
        ("* * 1/2", [1, 4, 6, 8, 11]),
        ("* * fri/1", [1, 2, 8, 9]),
        ("* * 7/4", [3, 7, 10]),
        ("* * 7-1", [3, 4, 10, 11]),
        ("* * 0-7", [3, 10]),
        ("5,* * mon", [4, 11]),
        ("5,,6 * 1,?", [5, 6]),
    ],
)
def test_supercronics_days(day_fields, days):
    """The first 11 days of January 2027, which starts on a Friday."""
    for spec in specs(f"0 5 {day_fields} a\n9 0 5 {day_fields} * b", "supercronic"):
        assert [
            day for day in matching_days(parse_cron(spec.cron).days, 2027, 1) if day < 12
        ] == days


@pytest.mark.parametrize("dialect", ["user", "supercronic"])
@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("TZ=Asia/Tokyo 0 6 * * * report", "never runs. Set CRON_TZ"),
        ("A=1 B=$HOME @daily report", "never runs"),
        ('TZ="Asia/Tokyo" */5 * * * * report', "never runs"),
        ("CRON_TZ=Asia/Tokyo 0 6 1 1 mon report", "never runs"),
        ("TZ=Asia/Tokyo", "set CRON_TZ"),
        ("cron_tz=Asia/Tokyo", "set CRON_TZ"),
        ("TZ=Asia/Tokyo\nCRON_TZ=Asia/Tokyo", None),
        ("WHEN=0 6 * * *", None),
        ("LINE='0 6 * * * report'", None),
        ("SIZES=1 2 3 4 5 big", None),
    ],
)
def test_an_assignment_that_was_meant_to_set_the_time(dialect, lines, words):
    parsed = read(f"{lines}\n@daily true\n@hourly true", dialect)
    notes = [(note.line, words in note.message) for note in parsed.warnings + parsed.errors]
    assert (notes, len(parsed.entries)) == ([(1, True)] if words else [], 2)
