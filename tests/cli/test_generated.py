"""The man pages, completion scripts and command reference that the repository keeps."""

import re
import subprocess
from pathlib import Path

import pytest

from cronwise.cli.manual.document import Example, Terms
from cronwise.cli.manual.generate import generated_files
from cronwise.cli.manual.roff import man_page
from cronwise.cli.reference import COMMANDS
from cronwise.core.jobs.spec import INPUTS
from cronwise.host.config import SETTINGS
from support.waiting import need

ROOT = Path(__file__).parents[2]


def mandoc(page, *arguments):
    done = subprocess.run([need("mandoc"), *arguments], input=page, capture_output=True, text=True)
    return re.sub(".\b", "", done.stdout + done.stderr)


def as_read(name):
    return mandoc((ROOT / name).read_text(), "-T", "ascii")


def test_no_generated_file_has_drifted():
    stale = [name for name, text in generated_files().items() if (ROOT / name).read_text() != text]
    assert stale == [], "run `make generated`"


@pytest.mark.parametrize("name", ["man/cronwise.1", "man/cronwise.5"])
def test_man_pages_are_clean(name):
    assert mandoc((ROOT / name).read_text(), "-T", "lint") == ""


def test_man_pages_name_every_command_option_and_setting():
    commands, formats = as_read("man/cronwise.1"), as_read("man/cronwise.5")
    flags = [option.flag for option in INPUTS.values() if option.section]
    assert [path for path in COMMANDS if f"cronwise {path}\n" not in commands] == []
    assert [word for word in (*flags, *SETTINGS) if word not in formats] == []


def test_text_that_looks_like_roff_stays_text():
    text = r".SH 'a' \fB ~ ^ --b"
    page = man_page(1, "test", [text, Terms([(text, text)]), Example([text])])
    assert mandoc(page, "-T", "utf8").count(text) == 4
