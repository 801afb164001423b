import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cronwise.runner.masking import Masker
from cronwise.runner.secrets import Unreadable, read_env_file
from support import processes
from support.product import gate
from support.waiting import unavailable

SECRET = "s3cr3t-välue"


@given(
    st.lists(st.text("ab", min_size=1, max_size=4).map(str.encode), min_size=1, max_size=3),
    st.lists(st.text("abc", max_size=5).map(str.encode), max_size=8),
)
def test_masking_does_not_depend_on_how_the_writes_fall(secrets, writes):
    masker = Masker(secrets)
    masked = b"".join(map(masker.mask, writes)) + masker.mask(b"", final=True)
    assert masked == Masker(secrets).mask(b"".join(writes), final=True)
    assert not any(secret in masked for secret in secrets)
    assert masked.count(b"c") == b"".join(writes).count(b"c")


def test_a_value_reaches_the_job_and_nothing_else(cronwise):
    (cronwise.scratch / "token").write_text(f"{SECRET}\r\n")
    daemon = cronwise.daemon()
    cronwise(
        *("add", "job", "--in", "1ms", "--secret", "A=file:../token"),
        *("--secret", "B=cmd:sed s/s3/S3/ ../token", "--on-failure", "env | grep LOG_TAIL >>alert"),
        f'echo "$A" >../got; printf "<%.5s" "$A"; {gate("job")}; echo "${{A#?????}}> $B"; false',
    )
    cronwise.at_gate("job")
    visible = [b" ".join(processes.arguments(pid)) for pid in cronwise.processes()]
    visible += [path.read_bytes() for path in cronwise.home.glob("runners/*.journal")]
    cronwise.open_gate("job")
    assert cronwise.wait_for_lines("alert") == ["CRONWISE_LOG_TAIL=<****> ****"]
    assert (cronwise.scratch / "got").read_text() == f"{SECRET}\n"
    assert cronwise("logs", "job").stdout == "<****> ****\n"
    visible += [path.read_bytes() for path in cronwise.home.rglob("*") if path.is_file()]
    visible += [cronwise("export").stdout.encode(), daemon.log.encode()]
    assert not any(b"cr3t" in each for each in visible)


def test_a_slow_secret_holds_up_no_other_job_and_can_be_killed(cronwise):
    cronwise.daemon()
    cronwise("add", "slow", "--in", "1ms", "--secret", f"A=cmd:{gate('secret')}", "true")
    reader = cronwise.at_gate("secret")
    cronwise("add", "other", "--manual", "true")
    cronwise("run", "other", "--wait")
    cronwise("kill", "slow")
    processes.wait_until_gone(reader)
    cronwise.wait_for_run("slow", "cancelled")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("file:missing", "No such file"),
        ("file:/dev/null", "is empty"),
        ("file:/dev/zero", "is over"),
        ("cmd:echo half; echo no key for half >&2; exit 3", "exited 3: no key for ****"),
    ],
)
def test_an_unreadable_secret_fails_the_run_but_not_its_hook(cronwise, source, cause):
    hook = 'echo "$CRONWISE_REASON" >alert'
    cronwise("add", "job", "--manual", "--secret", f"A={source}", "--on-failure", hook, "touch ran")
    cronwise("edit", "job", "--when", "true")
    assert cause in cronwise("run", "job", status=125).stderr
    assert cause in cronwise.lines("alert")[0] and not (cronwise.folder / "ran").exists()
    assert cause in cronwise("doctor", status=1).stdout


def test_a_value_given_by_mistake_is_refused_without_being_shown(cronwise):
    for mistake in ("A=hunter2", "hunter2"):
        refusal = cronwise("add", "job", "--manual", "--secret", mistake, "true", status=2).stderr
        assert "file:PATH" in refusal and "hunter2" not in refusal


def test_the_launcher_leaves_no_trace_on_the_job(cronwise):
    (cronwise.folder / "vars").write_text("FROM_FILE=1\nCRONWISE_JOB=forged\n")
    look = "grep ^Sig[IB] /proc/self/status; ls /proc/self/fd; cat; env | cut -d= -f1 | sort"
    cronwise("add", "job", "--manual", "--stdin", "input\n", f"{look}; echo $CRONWISE_JOB")
    plain = cronwise("run", "job").stdout
    cronwise("edit", "job", "--env-file", "vars")
    assert cronwise("run", "job").stdout == plain.replace("HOME\nLANG", "FROM_FILE\nHOME\nLANG")


def test_secrets_are_read_as_the_jobs_account(cronwise):
    if os.geteuid():
        unavailable("only root can run a job as another account")
    (cronwise.folder / "token").write_text(SECRET)
    options = ("--manual", "--user", "nobody", "--cwd", "/")
    cronwise("add", "job", *options, "--secret", "A=cmd:id -un", 'test "$A" = nobody && id -un')
    assert cronwise("run", "job").stdout == "****\n"
    cronwise("edit", "job", "--secret", "A=file:token")
    assert "Permission denied" in cronwise("run", "job", status=125).stderr


CLEAN = """# A comment
export PLAIN=a=b#c  # Another
EMPTY=
SPACED = two words
SINGLE='$HOME \\n "x"'
DOUBLE="a\\"b\\nc
d" # More
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.rstrip().replace("\nEMPTY", "\n\n\tEMPTY").replace(" = ", "\xa0=\xa0").encode(),
    ],
)
def test_an_env_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "env").write_bytes(saved)
    assert read_env_file(str(tmp_path / "env")) == {
        b"PLAIN": b"a=b#c",
        b"EMPTY": b"",
        b"SPACED": b"two words",
        b"SINGLE": b'$HOME \\n "x"',
        b"DOUBLE": b'a"b\nc\nd',
    }


@pytest.mark.parametrize("line", ["hunter2", "A='hunter2", "A=hunter2\0"])
def test_a_bad_line_is_named_but_not_shown(tmp_path, line):
    (tmp_path / "env").write_text(f"B=1\n{line}\n")
    with pytest.raises(Unreadable, match="line 2") as refusal:
        read_env_file(str(tmp_path / "env"))
    assert "hunter2" not in str(refusal.value).replace(str(tmp_path), "")


def test_one_secret_s_failing_command_does_not_quote_another_secret(cronwise):
    (cronwise.folder / "token").write_text("hunter2" * 50)
    failing = 'K=cmd:echo "refused $(cat token)" >&2; false'
    cronwise("add", "job", "--manual", "--secret", "A=file:token", "--secret", failing, "true")
    for command in (["run", "job"], ["doctor"]):
        done = cronwise(*command, status=None)
        assert "refused" in done.stdout + done.stderr and "hunter2" not in done.stdout + done.stderr
