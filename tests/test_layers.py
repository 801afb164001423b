"""The rules between layers that import-linter cannot check."""

import ast
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "cronwise"


def lines_that_use_the_store(source):
    """Opening a transaction counts too, since only an operation should do that."""
    attributes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute))
    return [node.lineno for node in attributes if node.attr in ("store", "change")]


@pytest.mark.parametrize("layer", ["cli", "web"])
def test_the_store_is_reached_only_through_operations(layer):
    files = list((PACKAGE / layer).rglob("*.py"))
    found = [(file, line) for file in files for line in lines_that_use_the_store(file.read_text())]
    assert files and found == []


@pytest.mark.parametrize(
    "source", ["space.store.jobs.all()", "f'{request.state.space.store}'", "with s.change(): pass"]
)
def test_the_check_finds_a_use_of_the_store(source):
    assert lines_that_use_the_store(source) == [1]


NEEDED_BY_NONE = (
    *("cronwise.alerts", "cronwise.calendars", "cronwise.formats", "cronwise.operations.planning"),
    *("cronwise.engine.collector", "cronwise.runner.link", "cronwise.store.postgres"),
    *("cronwise.store.outbox", "cronwise.store.pruning", "cronwise.store.tokens"),
    *("cronwise.store.statistics", "cronwise.engine.flows.deferred_work"),
    *("cronwise.engine.flows.propagation", "cronwise.runner.journal", "cronwise.runner.orders"),
    *("cronwise.core.schedule.rrule", "cronwise.core.schedule.on_calendar"),
    *("pydantic", "rich", "croniter", "dateutil"),
)
NEEDED_TO_WRITE = (
    *("cronwise.engine.flows.follow_ups", "cronwise.engine.runs", "cronwise.operations.jobs"),
    *("cronwise.store.job_batch", "cronwise.store.flows"),
)


def test_commands_load_only_what_they_use(cronwise):
    script = "import sys; from cronwise.__main__ import main; main(); print(*sys.modules)"
    cronwise("add", "job", "--cron", "0 2 29 2 *", "true")
    cronwise.daemon()
    cronwise("run", "job", "--wait")
    for command in ("list", "status", "logs job", "add other --cron @yearly true"):
        loaded = subprocess.check_output(
            [sys.executable, "-c", script, *command.split()], env=cronwise.env, text=True
        ).split()
        unused = NEEDED_BY_NONE + (() if command.startswith("add") else NEEDED_TO_WRITE)
        assert "cronwise.store.jobs" in loaded
        assert [name for name in loaded if name.startswith(unused)] == [], command


def test_a_daemon_loads_at_its_start_what_commands_put_off(cronwise):
    """After an upgrade, it would otherwise mix the modules of two releases."""
    script = (
        "import sys, cronwise.daemon.__main__ as daemon;"
        "daemon.open_when_possible(daemon.Home.locate(), 0, None); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], env=cronwise.env, text=True)
    parts = {f"store.{file.stem}" for file in (PACKAGE / "store").glob("[a-z]*.py")}
    wanted = {f"cronwise.{name}" for name in parts - {"store.completion"}}
    for name in loaded.split():
        if name.startswith(("cronwise.core.", "cronwise.engine.")):
            wanted |= imported_in_functions(Path(find_spec(name).origin).read_text())
    assert "cronwise.core.schedule.rrule.expansion" in wanted
    assert wanted - set(loaded.split()) == {"cronwise.engine.many_machines"}


def imported_in_functions(source):
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    imports = (node for each in functions for node in ast.walk(each))
    modules = {node.module for node in imports if isinstance(node, ast.ImportFrom)}
    return {name for name in modules if name.startswith("cronwise.")}
