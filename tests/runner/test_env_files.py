import os
import shutil
import subprocess

import pytest

from cronwise.runner.env_files import BadLine, parse_env


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ('{"ink":"#000"}', '{"ink":"#000"}'),
        ('{"title": "issue #5"} # JSON', '{"title": "issue #5"}'),
        ("s3'#cret", "s3'#cret"),
        ('s3"#cret', 's3"#cret'),
        ("#000", "#000"),
        (" # nothing", ""),
        ("it's # Bob's", "it's"),
        ("--title 'no #1'", "--title 'no #1'"),
        ('"a"# comment', "a"),
        ("'a'# it's", "a"),
        ('"a"#was "b"', "a"),
        ("'a #b' # it's", "a #b"),
        (r"'it'\''s'", "it's"),
        (r"'it\'#s'", "it'#s"),
        (r"'\\host\dir\'", "\\\\host\\dir\\"),
        (r'"C:\app\bin \$5"', r"C:\app\bin $5"),
        ("'{\n  \"a\": 1\n}'", '{\n  "a": 1\n}'),
        ("$'as Docker reads it'", "$'as Docker reads it'"),
    ],
)
def test_a_value_is_read_whole(written, value):
    assert parse_env(f"A={written}\nB='b'\n") == {b"A": value.encode(), b"B": b"b"}


@pytest.mark.parametrize(
    "line",
    ['A="{"ink":"#000"}"', "A='s3'#cret'", "A='it''s'", 'A="open', r"export A=$'\0'", "A={\n}"],
)
def test_a_value_that_would_be_cut_is_refused(line):
    with pytest.raises(BadLine) as refusal:
        parse_env(f'B=1\n{line}\nC="#c"\n')
    assert refusal.value.number == 2 + line.count("\n")


@pytest.mark.parametrize("shell", ["sh", "bash", "bash --posix"])
def test_a_shells_dump_gives_the_shells_values(shell):
    if not shutil.which(shell.split()[0]):
        pytest.skip(f"{shell} is not installed")
    values = [b"", b"a b ", b"'a''#b'", b'"#$x`y`\\n\\', b"a\nb\\\n\tc\x1b\n", b"\xc3\xa9\xff"]
    wanted = {b"V%d" % number: value for number, value in enumerate(values)}
    dump = subprocess.check_output(
        [*shell.split(), "-c", "export UNSET; export -p"],
        env=wanted | {b"PATH": os.environb[b"PATH"]},
    )
    found = parse_env(dump.decode(errors="surrogateescape"))
    assert {name: found[name] for name in wanted} == wanted and b"UNSET" not in found


def test_lists_in_a_dump():
    dump = "export -T PATH path=( /bin '/my bin' )\ndeclare -ax L=([0]=\"a\")\nexport -i10 N=1\n"
    assert parse_env(dump) == {b"PATH": b"/bin:/my bin", b"N": b"1"}


def test_add_warns_of_a_file_that_no_run_could_read(cronwise):
    (cronwise.folder / "bad").write_text("A=1\nB='hunter2\n")
    (cronwise.folder / "good").write_text('declare -x A="1"\n')
    (cronwise.folder / "folder").mkdir()
    os.mkfifo(cronwise.folder / "pipe")
    for name, words in {"bad": "line 2", "folder": "is a folder", "good": "", "pipe": ""}.items():
        said = cronwise("add", name, "--manual", "--env-file", name, "true").stderr
        assert words in said and ("runs will fail" in said) == bool(words) and "hunter2" not in said
