"""Following a page of the manual."""

import re
import subprocess
from pathlib import Path

from support.waiting import need


def page_text(page):
    return (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")


def follow_page(cronwise, page, folder):
    """Types its shell blocks into one shell. Each command must succeed without a warning."""
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", page_text(page)))
    done = subprocess.run(
        [need("bash"), "-ec", script], env=cronwise.env, cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    return done
