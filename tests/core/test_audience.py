import ast
import re
from pathlib import Path

import cronwise
from cronwise.core.audience import flag, for_a_page, with_flags, worded

SOURCE = Path(cronwise.__file__).parent
# What these hold is shown on pages.
SHARED = (
    *("core/jobs", "core/model", "core/schedule", "core/time", "engine"),
    *("operations/insight/why", "operations/insight/health.py", "operations/insight/phrases.py"),
    *("operations/jobs/define.py", "operations/jobs/limits.py", "operations/jobs/link_checks.py"),
    *("operations/jobs/lifecycle.py", "operations/runs/dead_letters.py"),
    "operations/runs/backfills.py",
)


def test_a_message_is_worded_for_its_audience():
    def message():
        return with_flags("{--when} of {job}, ", job="{--x}") + flag("max_queued") + worded("!")

    with for_a_page("UTC"):
        assert message() == "“when” of {--x}, “max-queued”"
    assert message() == "--when of {--x}, --max-queued!"


def bare_flags(node):
    """The strings that name a flag whatever the audience is."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Constant) and re.search(r"(?<!\{)--[a-z]", str(node.value)):
        yield node.value
    is_worded = isinstance(node, ast.Call) and ast.unparse(node.func) in ("worded", "story.advise")
    for child in node.args[1:] if is_worded else ast.iter_child_nodes(node):
        yield from bare_flags(child)


def test_messages_that_pages_show_spell_out_no_flag():
    files = [
        each for each in SOURCE.rglob("*.py") if str(each.relative_to(SOURCE)).startswith(SHARED)
    ]
    assert len(files) > len(SHARED)
    assert [text for each in files for text in bare_flags(ast.parse(each.read_text()))] == []
