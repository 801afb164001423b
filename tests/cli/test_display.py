import shlex

import pytest
from rich.cells import cell_len

from cronwise.cli.app import load
from cronwise.cli.help import render_help
from cronwise.cli.reference import COMMANDS, describe
from support.terminal import on_terminal, without_colour

NASTY = '[/tmp] [bold]:smile: "é" \x1b]0;title\x07 \x1b[2J \u202e'
SPELLED = '[/tmp] [bold]:smile: "é" \\x1b]0;title\\x07 \\x1b[2J \\u202e'
LONG_NAME = "sauvegarde-été-备份-" + "x" * 60


def test_a_users_text_stays_text_on_a_terminal(cronwise):
    flags = ["--description", NASTY, "--env", f"A={NASTY}", "--tag", NASTY]
    cronwise("add", "job", "--manual", *flags, "--", "echo", NASTY)
    cronwise("add", "broken", "--manual", "--cwd", NASTY, "true")
    cronwise("run", "broken", status=125)
    for arguments, times in [
        (["show", "job"], 4),
        (["list"], 1),
        (["run", "job"], 1),
        (["logs", "job"], 1),
        (["runs"], 1),
        (["show", NASTY], 1),
    ]:
        shown = without_colour(on_terminal(cronwise, *arguments, columns=300))
        assert shown.count(SPELLED) == times and "\x1b" not in shown, shown
    assert cronwise("logs", "job").stdout == NASTY + "\n"
    assert cronwise.json("show", "job")["description"] == NASTY


@pytest.mark.parametrize("command", ["--version", "list"])
def test_output_that_cannot_be_written_is_an_error(cronwise, command):
    cronwise("add", "job", "--manual", "true")
    cronwise.prefix = ["sh", "-c", '"$@" >/dev/full', "sh"]
    assert "No space left" in cronwise(command, status=1).stderr


def test_tables_fit_a_terminal_and_stay_whole_in_a_pipe(cronwise):
    schedule = "1,2,3,4,5,6,7,8,9,10,11,12,13,14 9 * * mon-fri"
    cronwise("add", LONG_NAME, "--cron", schedule, "--cwd", "/gone/" + "y" * 90, "true")
    cronwise("run", LONG_NAME, status=125)
    for command in ("list", "runs"):
        shown = on_terminal(cronwise, command)
        table = without_colour(shown).splitlines()[:2]
        assert "\x1b[" in shown and 70 < max(map(cell_len, table)) <= 80
        assert "\x1b" not in on_terminal(cronwise, command, env={"NO_COLOR": "1"})
        _, row = cronwise(command).stdout.splitlines()
        assert LONG_NAME in row and "\x1b" not in row


def test_list_shows_a_strip_of_results_even_without_unicode(cronwise):
    cronwise("add", "été", "--every", "3h12m30s", "test -e flag")
    cronwise("run", "1", status=1)
    (cronwise.folder / "flag").touch()
    cronwise("run", "1")
    row = cronwise("list").stdout.splitlines()[1]
    assert "✗✓" in row and "in 3h 1" in row
    assert "x+" in cronwise("list", env={"PYTHONIOENCODING": "ascii"}).stdout


@pytest.mark.parametrize("path", COMMANDS)
def test_every_help_fits_and_has_an_example_that_parses(path):
    command = load(path)
    page = describe(path, command)
    assert max(map(len, render_help(page).splitlines())) <= 80
    assert all(parameter.help for parameter in page.parameters)
    flags = {flag for parameter in page.parameters for flag in parameter.flags}
    examples = [example for example in page.examples if f"cronwise {path}" in example]
    assert examples
    for example in examples:
        words = shlex.split(example.partition(f"cronwise {path}")[2].partition(" -- ")[0])
        assert {word for word in words if word.startswith("-") and word != "-"} <= flags


def test_everyday_commands_load_no_slow_library(cronwise):
    for arguments in (["add", "job", "--cron", "0 2 * * *", "true"], ["list"], ["logs", "job"]):
        report = cronwise(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
        assert "typer" in loaded
        assert not loaded & {"pydantic", "rich", "croniter", "dateutil"}


@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_what_would_go_to_a_closed_stream_is_discarded(cronwise, closing):
    cronwise.prefix = ["sh", "-c", f'exec "$@" {closing}', "sh"]
    cronwise("add", "job", "--every", "1h", "true")
    assert "no daemon" not in cronwise("list").stdout
    assert cronwise("show", "other", status=2).stdout == ""
    cronwise.prefix = []
    assert [job["name"] for job in cronwise.json("list")] == ["job"]
