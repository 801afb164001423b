"""The page "A daily data pipeline", typed into a shell as it is written."""

import re

from support.manual import follow_page, page_text
from support.terminal import on_terminal, without_colour

PAGE = "how-to/a-daily-data-pipeline.md"


def test_its_commands_load_show_and_repair_each_day(cronwise):
    cronwise.daemon()
    done = follow_page(cronwise, PAGE, cronwise.folder)
    loaded = {file.name[-2:]: file.read_text() for file in (cronwise.folder / "done").iterdir()}
    assert loaded == {"16": "order 1\n", "17": "order 2\n", "18": "order 3\n", "19": "refund 4\n"}
    assert re.search(r"Tue 17 Mar 2026 00:00:00 CET: run \d+ of transform failed", done.stderr)
    assert re.search(r"(?s)\n```\n( +Mar\n.*?)```", page_text(PAGE))[1] in done.stdout
    assert re.search(r"transform +failed +\d+ .*exit 1", done.stdout)
    slots = cronwise.json("graph", "load", "-n", "9")["slots"]
    assert [each["status"] for each in slots] == ["succeeded"] * 4
    assert cronwise.json("dead") == []


def test_a_runs_variable_wins_over_the_env_file_and_a_plain_retry_says_what_is_left(cronwise):
    (cronwise.folder / "vars").write_text("MODE=file\n")
    cronwise("add", "a", "--manual", "--env-file", "vars", "echo $MODE; ! mkdir once 2>/dev/null")
    cronwise("add", "b", "--after", "a", "echo $MODE")
    assert cronwise("run", "a", "--env", "MODE=run", "--downstream", status=1).stdout == "run\n"
    retried = cronwise("retry", "a")
    assert retried.stdout == "run\n"
    resume = re.search(r"`cronwise (retry \d+ --downstream)`", retried.stderr)[1]
    assert f"unfinished. `cronwise {resume}`" in cronwise("graph").stdout
    assert cronwise(*resume.split()).stdout == "run\n"
    assert "sets CRONWISE_DATE" in cronwise("run", "a", "--env", "CRONWISE_DATE=1", status=2).stderr


def test_a_narrow_terminal_cuts_the_notes_before_the_names(cronwise):
    first, second = (f"warehouse-nightly-orders-{each}" for each in ("extract", "transform"))
    cronwise("add", first, "--manual", "false")
    cronwise("add", second, "--after", first, "true")
    cronwise("run", first, "--downstream", status=1)
    assert f"{second}  skipped" in without_colour(on_terminal(cronwise, "graph", columns=90))
