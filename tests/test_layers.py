"""The rules between layers that import-linter cannot check."""

import ast
import subprocess
import sys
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


def test_commands_load_only_what_they_use(cronwise):
    script = "import sys; from cronwise.__main__ import main; main(); print(*sys.modules)"
    cronwise("add", "job", "--manual", "true")
    unused = ("cronwise.alerts", "cronwise.calendars", "cronwise.formats", "operations.planning")
    for command in (["list"], ["status"], ["logs", "job"]):
        loaded = subprocess.check_output(
            [sys.executable, "-c", script, *command], env=cronwise.env, text=True
        )
        assert "cronwise.cli.app" in loaded
        assert [name for name in unused if name in loaded] == []
