"""The scripts in real shells on a real terminal: type a line, press Tab, read the line back."""

import subprocess
from pathlib import Path

import pytest

from cronwise.cli.app import load
from cronwise.cli.completion.grammar import grammar
from cronwise.cli.reference import Page, Parameter, all_pages
from support.waiting import need, unavailable, wait_for

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")

# Each binds Ctrl-T to append the line being edited to a file, and clear it.
_BASH = """bind -x '"\\C-t": printf "%s\\n" "$READLINE_LINE" >>~/lines; READLINE_LINE='\n"""
_ZSH = """autoload -U compinit; compinit -u -D
note() { print -r -- $BUFFER >>~/lines; BUFFER= }; zle -N note; bindkey -e '^T' note\n"""
_FISH = "bind \\ct 'commandline >>~/lines; commandline \"\"'\n"

# The command, the set-up, and where under the home the script is saved.
SHELLS = {
    "bash": ("bash --noprofile --norc", _BASH + "source ~/script", "script"),
    "bash-completion": (
        "bash --noprofile --norc",
        f"{_BASH}source {BASH_COMPLETION}",
        ".local/share/bash-completion/completions/cronwise",
    ),
    "zsh": ("zsh -f", "fpath=(~/.zfunc $fpath)\n" + _ZSH, ".zfunc/_cronwise"),
    "zsh-sourced": ("zsh -f", _ZSH + "source ~/script", "script"),
    "fish": ("fish --private", _FISH, ".config/fish/completions/cronwise.fish"),
}

# What is typed after `cronwise`, with what Tab adds in angle brackets.
CASES = [
    "resu<me>",
    "servi<ce>",
    "service unin<stall>",
    "service install --pr<int>",
    "--vers<ion>",
    "completion fi<sh>",
    "add x --prio<rity>",
    "add x --priority cri<tical>",
    "add x --overlap=rep<lace>",
    "add x --tz Europe/Berl<in>",
    "add x --tz=Asia/Kolk<ata>",
    "add x --cron @hou<rly>",
    "add x --cron=@reb<oot>",
    "add x --cwd fol<der/>",
    "add x --cwd=fol<der/>",
    "add x --shell uniquely-<named>",
    "add x --env A=b --cron '0 2 * * *' --catch-up lat<est>",
    "add x --manual -- uniquely-<named>",
    "add x --at 15:00 -- cat fold.<txt>",
    "add x --manual -- true --prio<>",
    "add bac<>",
    "add x --description bac<>",
    "show bac<kup>",
    "show caf<é>",
    "show backup pro<>",
    "show fold.<>",
    "logs -n 5 bac<kup>",
    "logs --tail=5 -f bac<kup>",
    "pause backup --for 2d pro<be>",
    "edit backup --unset time<out>",
    "runs --status timed<_out>",
    "list --tag nig<htly>",
    "list --tag two<\\ words>",
    "list --tag risky<\\;\\$x>",
    "list --tag team:o<ps>",
]


def press_tab(cronwise, name, lines):
    command, set_up, saved_as = SHELLS[name]
    shell, home = command.split()[0], Path(cronwise.env["HOME"])
    need(shell)
    (home / saved_as).parent.mkdir(parents=True, exist_ok=True)
    (home / saved_as).write_text(cronwise("completion", shell).stdout)
    (home / "set-up").write_text(f"{set_up}\ntouch ~/lines\n")
    # Or fish would start reading every man page in the background.
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)

    def tmux(*arguments):
        call = [need("tmux"), "-u", "-S", "../tmux", "-f", "/dev/null", *arguments]
        return subprocess.check_output(call, env=cronwise.env, cwd=cronwise.folder, text=True)

    def noted():
        return (home / "lines").read_text().splitlines()

    tmux("new-session", "-d", "-x", "200", "-y", "200", *command.split())
    tmux("send-keys", "source ~/set-up", "Enter")
    wait_for((home / "lines").exists, "the shell")
    for count, line in enumerate(lines):
        tmux("send-keys", "-l", f"{line}\t\x14")
        wait_for(lambda count=count: len(noted()) > count, f"the completion of {line}")
    return [line.rstrip() for line in noted()], tmux("capture-pane", "-p", "-S", "-")


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes(cronwise, name):
    if name == "bash-completion" and not BASH_COMPLETION.exists():
        unavailable("bash-completion is not installed")
    tags = [f"--tag={tag}" for tag in ("nightly", "two words", "risky;$x", "team:ops")]
    for job in ("backup", "probe", "café"):
        cronwise("add", job, "--manual", *tags, "true")
    (cronwise.folder / "folder").mkdir()
    (cronwise.folder / "fold.txt").touch()
    (cronwise.scratch / "uniquely-named").touch(mode=0o700)
    cronwise.env["PATH"] += f":{cronwise.scratch}"

    typed = [f"cronwise {case.partition('<')[0]}" for case in CASES]
    lines, screen = press_tab(cronwise, name, typed)
    # After a long option that takes a value, some shells add the `=`.
    assert [line.removesuffix("=") for line in lines] == [
        f"cronwise {case.replace('<', '').replace('>', '')}" for case in CASES
    ], screen


def test_live_words_create_nothing_and_do_not_load_typer(cronwise):
    done = cronwise("__words", "jobs", "", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout == "" and not cronwise.home.exists()
    assert "cronwise.operations.completion" in done.stderr and "typer" not in done.stderr


def test_an_unknown_shell_is_refused(cronwise):
    assert "bash, zsh or fish" in cronwise("completion", "tcsh", status=2).stderr


@pytest.mark.parametrize(
    ("metavar", "offer"),
    [
        ("JOB[:success|failure]", "jobs"),
        ("FILE|URL", "files"),
        ("weekdays|COUNTRY[-REGION]", "none weekdays"),
        ("DURATION", "none"),
    ],
)
def test_a_metavar_says_what_is_offered(metavar, offer):
    option = Parameter(("--new",), metavar, "Help.", "Options", False, False)
    (node,) = grammar([Page("new", "", "", [], [option], [])])
    assert node.options[0].offer == offer


def test_only_a_last_argument_repeats():
    """The scripts count on it."""
    for node in grammar(all_pages(load)):
        assert not any(argument.repeatable for argument in node.arguments[:-1]), node.name
