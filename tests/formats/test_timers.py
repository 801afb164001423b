import json
import os
import pwd
import shlex
import subprocess
import sys

import pytest

from cronwise.core.time.durations import HOUR, MINUTE, SECOND
from cronwise.core.time.instants import parse_instant
from cronwise.formats.systemd.manager import manager_of
from cronwise.formats.systemd.timers import read_timer_file
from cronwise.host.unit_environment import parse_environment
from cronwise.operations.files.timers import disable_command
from cronwise.runner.secrets import Unreadable, read_env_file

NOW = parse_instant("2027-01-04T00:00:00Z")
ETC, LIB, USER = "etc/systemd/system", "usr/lib/systemd/system", "me/.config/systemd/user"
DAILY, TRUE = "[Timer]\nOnCalendar=daily\n", "[Service]\nType=oneshot\nExecStart=/bin/true\n"
SHOW = f"{sys.executable} -Sc 'import json, sys; print(json.dumps(sys.argv[1:]))'"


class Tree:
    def __init__(self, root):
        self.root = root

    def write(self, path, text=None, link=None):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(link) if link else file.write_text(text)
        return file

    def read(self, path):
        path = str(self.root / path)
        return read_timer_file(path, manager_of(path), {}, NOW)

    def pair(self, timer="OnCalendar=daily", service="ExecStart=/bin/true", folder=ETC):
        self.write(f"{folder}/a.timer", f"[Timer]\n{timer}\n")
        self.write(f"{folder}/a.service", f"[Service]\nType=oneshot\n{service}\n")
        return self.read(f"{folder}/a.timer")


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path)


def spec_of(parsed):
    assert parsed.errors == []
    (entry,) = parsed.entries
    return entry.spec


def refusal(parsed):
    assert parsed.entries == []
    return "\n".join(map(str, parsed.errors))


def run(spec):
    env = {os.fsencode(name): os.fsencode(value) for name, value in spec.env.items()}
    env |= read_env_file(spec.env_file) if spec.env_file else {}
    return subprocess.run(
        [spec.shell, "-c", spec.command], env=env, cwd=spec.cwd, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("written", "arguments"),
    [
        (r"""a "b c" 'd "e"' --f="g h" '' """, ["a", "b c", 'd "e"', "--f=g h", ""]),
        (r"a\tb '\x41\s\101' \u00e9\xc3\xa9 \d \\", ["a\tb", "A A", "éé", r"\d", "\\"]),
        (
            r'/ >/dev/null & \; ";" * ~ `id` #',
            ["/", ">/dev/null", "&", ";", ";", *["*", "~", "`id`", "#"]],
        ),
        ("one \\\n# no\n  two", ["one", "two"]),
        ("$TWO ${TWO} x${TWO}y $NONE ${NONE}", ["a", "*", "a *", "xa *y", ""]),
        ("$$TWO x$TWO x$(id) $(id) ${TWO:-b} ${", ["$TWO", "x$TWO", "x$(id)", "${TWO:-b}", "${"]),
        ("$QUOTED ${QUOTED}", ["b c", "$(id)", "'b c' $(id)"]),
        (
            "%n %N %p 100%% 5% %h %u %t",
            ["a.service", "a", "a", "100%", "5%", "/root", "root", "/run"],
        ),
    ],
)
def test_a_program_gets_the_arguments_that_systemd_gives_it(tree, written, arguments):
    variables = """Environment="TWO=a *" "QUOTED='b c' $(id)" """
    spec = spec_of(tree.pair(service=f"{variables}\nExecStart={SHOW} {written}"))
    assert json.loads(run(spec).stdout) == arguments


@pytest.mark.parametrize(
    ("service", "output", "code"),
    [
        ("ExecStartPost=echo 4\nExecStart=echo 2 ; echo 3\nExecStartPre=echo 1", "1 2 3 4", 0),
        ("ExecStartPre=sh -c 'exit 7'\nExecStart=echo no", "", 7),
        ("ExecStartPre=-false\nExecStart=echo yes\nExecStart=-false", "yes", 0),
        ("ExecStart=echo old\nExecStart=\nExecStart=echo new", "new", 0),
        ("ExecStart=:echo $A ${A} $$", "$A ${A} $$", 0),
        ("ExecStart=@/bin/sh other -c 'echo $$0'", "other", 0),
        (r"Environment=PATH=/none" "\n" r"ExecStart=+echo a\\nb", r"a\nb", 0),
        ("SuccessExitStatus=3 TEMPFAIL\nExecStart=sh -c 'exit 75' ; sh -c 'exit 4'", "", 4),
        ("UMask=027\nLimitNOFILE=99\nExecStart=sh -c 'umask; ulimit -n'", "0027 99", 0),
        ("WorkingDirectory=-/no/such\nExecStart=pwd", "/", 0),
        ("StandardOutput=null\nExecStart=echo hidden", "", 0),
    ],
)
def test_commands_run_in_order_and_fail_as_under_systemd(tree, service, output, code):
    done = run(spec_of(tree.pair(service=service)))
    assert (" ".join(done.stdout.split()), done.returncode) == (output, code)


def test_output_goes_to_the_file_that_the_unit_names(tree):
    log = tree.write("it's a log", "old\n")
    run(spec_of(tree.pair(service=f"StandardOutput=append:{log}\nExecStart=sh -c 'echo a >&2'")))
    assert log.read_text() == "old\na\n"


def test_env_files_are_read_when_a_run_starts(tree):
    needed, optional = tree.write("needed", "A=file\nB=1\n"), tree.root / "later*"
    files = f"EnvironmentFile={needed}\nEnvironmentFile=-{optional}"
    spec = spec_of(tree.pair(service=f"{files}\nEnvironment=A=unit\nExecStart={SHOW} $A ${{B}}"))
    assert json.loads(run(spec).stdout) == ["file", "1"]
    tree.write("later.conf", "; note\nB=two # words\n")
    assert json.loads(run(spec).stdout) == ["file", "two # words"]
    needed.unlink()
    with pytest.raises(Unreadable, match="needed: No such file"):
        run(spec)


def test_an_env_file_has_systemds_syntax():
    lines = [" A = a  b  ", r"B=x\ y\\\n", "C='1\n2' \"\\$\\n\"z", "export D=1", "E", "F=a\\\nb"]
    assert parse_environment("\n".join([*lines, "#G=1", "H=it's", "I="])) == {
        "A": "a  b",
        "B": "x y\\n",
        "C": "1\n2$\\nz",
        "F": "ab",
        "H": "it's",
        "I": "",
    }


def test_quotes_from_an_env_file_are_not_split_wrongly(tree):
    file = tree.write("env", "OPTS=--skip 'a b'\n")
    parsed = tree.pair(service=f"EnvironmentFile={file}\nExecStart=echo $OPTS")
    assert "a.service: line 4: ExecStart=" in refusal(parsed) and "${OPTS}" in refusal(parsed)


@pytest.mark.parametrize(
    ("timer", "options"),
    [
        ("OnCalendar=daily", {"cron": "0 0 * * *", "tz": "local", "catch_up": "skip"}),
        ("OnCalendar=9:00 Asia/Tokyo\nPersistent=on", {"tz": "Asia/Tokyo", "catch_up": "latest"}),
        ("OnCalendar=Mon\nOnCalendar=*-1", {"on_calendar": "Mon; *-1", "overlap": "skip"}),
        ("OnBootSec=1\nOnCalendar=Mon\nOnCalendar=\nOnCalendar=Tue", {"cron": "0 0 * * 2"}),
        ("OnCalendar=daily\nRandomizedDelaySec=1h 30m", {"jitter": 90 * MINUTE}),
        ("OnBootSec=5min\nOnUnitActiveSec=1.5h", {"every": 90 * MINUTE, "cron": None}),
        ("OnBootSec=0", {"cron": "@reboot", "command": "/bin/true"}),
    ],
)
def test_the_schedule_follows_the_timer(tree, timer, options):
    spec = spec_of(tree.pair(timer))
    assert {key: getattr(spec, key) for key in options} == options


def test_a_delay_after_boot_does_not_count_against_the_timeout(tree):
    spec = spec_of(tree.pair("OnBootSec=100", "ExecStart=/bin/true\nTimeoutStartSec=5"))
    assert "sleep 100 && " in spec.command and spec.timeout == 105 * SECOND


def test_limits_and_the_account_carry_over(tree):
    nobody = pwd.getpwnam("nobody")
    lines = f"User={nobody.pw_uid} Group={nobody.pw_gid} WorkingDirectory=~ Nice=-5 MemoryMax=1.5G"
    lines += " CPUQuota=150% IOSchedulingClass=idle TimeoutSec=1h ExecStart=true"
    spec = spec_of(tree.pair(service=lines.replace(" ", "\n")))
    assert (spec.user, spec.cwd, spec.base_env) == ("nobody", nobody.pw_dir, "cron")
    assert (spec.nice, spec.ionice, spec.memory, spec.cpu) == (-5, "idle", 3 * 2**29, 1.5)
    assert (spec.timeout, spec.kill_after) == (HOUR, HOUR)


def test_an_env_file_that_only_root_can_read_is_refused(tree):
    (file := tree.write("secret", "A=1")).chmod(0o600)
    parsed = tree.pair(service=f"User=nobody\nEnvironmentFile={file}\nExecStart=true")
    assert "a job reads it as nobody" in refusal(parsed)


def test_a_users_timer_has_that_users_folders(tree):
    spec = spec_of(tree.pair(service="ExecStart=/bin/echo %h %E", folder=USER))
    home = tree.root / "me"
    assert shlex.split(spec.command)[1:] == [str(home), f"{home}/.config"]
    assert (spec.cwd, spec.user, spec.base_env, spec.env) == (str(home), None, "daemon", {})
    assert (
        disable_command(f"{tree.root}/{USER}/a.timer") == "systemctl --user disable --now a.timer"
    )
    assert disable_command(rf"/{ETC}/a@b\x2d.timer") == r"systemctl disable --now 'a@b\x2d.timer'"


def test_drop_ins_apply_by_name_and_precedence(tree):
    tree.write(f"{LIB}/db-dump.timer", DAILY)
    tree.write(f"{LIB}/db-dump.service", TRUE)
    tree.write(f"{ETC}/db-dump.timer.d/when.conf", "[Timer]\nOnCalendar=\nOnCalendar=hourly")
    for path, variables in {
        f"{LIB}/db-dump.service.d/2.conf": "HIDDEN=1",
        f"{ETC}/db-dump.service.d/2.conf": "A=etc B=etc",
        f"{LIB}/db-.service.d/3.conf": "B=prefix",
        f"{ETC}/service.d/1.conf": "A=all C=all",
        f"{ETC}/other-name.service.d/4.conf": "D=alias",
        f"{ETC}/db-dump.service.d/5.conf.bak": "HIDDEN=1",
        f"{LIB}/db-dump.service.d/6.conf": "HIDDEN=1",
    }.items():
        tree.write(path, f"[Service]\nEnvironment={variables}")
    tree.write(f"{ETC}/db-dump.service.d/6.conf", link="/dev/null")
    tree.write(f"{ETC}/other-name.service", link=tree.root / LIB / "db-dump.service")
    spec = spec_of(tree.read(f"{LIB}/db-dump.timer"))
    assert spec.cron == "0 * * * *" and "HIDDEN" not in spec.env
    assert [spec.env[name] for name in "ABCD"] == ["etc", "prefix", "all", "alias"]


def test_an_enabled_instance_is_read_from_its_template(tree):
    template = tree.write(f"{LIB}/scrub@.timer", f"{DAILY}Unit=work@%i.service")
    tree.write(f"{LIB}/work@.service", "[Service]\nExecStart=/bin/echo %i %I %f %p")
    link = tree.write(rf"{ETC}/timers.target.wants/scrub@srv-a\x20b.timer", link=template)
    for path in (link, f"{LIB}/{link.name}"):
        words = shlex.split(spec_of(tree.read(path)).command)
        assert words[1:] == [r"srv-a\x20b", "srv/a b", "/srv/a b", "work"]
    assert "scrub@NAME.timer" in refusal(tree.read(template))


def test_a_file_in_etc_replaces_or_masks_the_packaged_one(tree):
    tree.pair(folder=LIB)
    tree.write(f"{ETC}/a.timer", "[Timer]\nOnCalendar=hourly")
    parsed = tree.read(f"{LIB}/a.timer")
    assert spec_of(parsed).cron == "0 * * * *" and "in its place" in parsed.warnings[0].message
    tree.write(f"{ETC}/a.service", link="/dev/null")
    assert "a.service is masked" in refusal(tree.read(f"{LIB}/a.timer"))


@pytest.mark.parametrize(
    "line",
    [
        "ProtectSystem=strict",
        "CapabilityBoundingSet=",
        "PrivateTmp=yes",
        "SomethingNew=1",
        "user=nobody",
        "ExecCondition=true",
        "ExecStopPost=true",
        "Type=forking",
        "RemainAfterExit=yes",
        "Restart=always",
        "Group=no-such-group",
        "MemoryMax=much",
        "ExecStart=bin/tool",
        "ExecStart=echo 'open",
        "ExecStart=echo it's open",
        "ExecStart=date +%F",
        "Environment=A=two words",
        "EnvironmentFile=/",
        "EnvironmentFile=-/run/made-by-the-first-command\nExecStartPre=true",
        "[Unit]\nConditionACPower=true",
        "[Unit]\nAssertPathExists=/srv",
        "[Unit]\nRequires=db.service",
    ],
)
def test_what_cannot_be_kept_is_refused_by_file_line_and_name(tree, line):
    drop_in = tree.write(f"{ETC}/a.service.d/more.conf", f"[Service]\n{line}")
    parsed, key = tree.pair(), line.removeprefix("[Unit]\n").partition("=")[0]
    assert refusal(parsed).startswith(f"{drop_in}: line {2 + line.count('[Unit]')}: {key}= ")


def test_a_sandbox_is_one_error_that_names_every_setting(tree):
    (error,) = tree.pair(service="ExecStart=true\nPrivateTmp=1\nProtectHome=1\nRootImage=/a").errors
    assert error.line == 4 and "ProtectHome= (line 5) and RootImage= (line 6)" in error.message


def test_a_restriction_that_a_drop_in_lifts_is_no_obstacle(tree):
    lifted = "[Service]\nPrivateTmp=no\nReadOnlyPaths=\n[Unit]\nConditionHost=\n[X-Mine]\nA=1"
    tree.write(f"{ETC}/a.service.d/more.conf", lifted)
    service = "ExecStart=true\nPrivateTmp=1\nReadOnlyPaths=/\n[Unit]\nConditionACPower=1"
    assert spec_of(tree.pair(service=service))


def test_what_changes_meaning_is_named_by_line(tree):
    timer = "OnBootSec=5m\nOnUnitInactiveSec=1h\nWakeSystem=yes\nAccuracySec=1s"
    parsed = tree.pair(timer, "ExecStart=true\n[Unit]\nOnFailure=mail.service")
    assert {(os.path.basename(note.file), note.line) for note in parsed.warnings} == {
        *(("a.timer", line) for line in (2, 3, 4)),
        ("a.service", 5),
    }


@pytest.mark.parametrize(
    ("timer", "cause"),
    [
        ("", "never runs"),
        ("OnCalendar=*-02-30", "no coming date"),
        ("OnCalendar=daily\nOnUnitActiveSec=1h", "line 3: OnUnitActiveSec= cannot be combined"),
        ("OnCalendar=daily\nUnit=b.service", "b.service, was not found"),
        ("OnCalendar=daily\nUnit=b.target", "only a service"),
        ("OnCalendar daily", "line 2: 'OnCalendar daily' is neither"),
        ("OnUnitActiveSec=5 mins", "not a time span"),
    ],
)
def test_a_bad_timer_is_refused_with_its_cause(tree, timer, cause):
    assert cause in refusal(tree.pair(timer))
