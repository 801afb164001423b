"""What the release stored in SQLite opens in the current code, reads the same, and works."""

import json
import shutil
from contextlib import closing

import pytest

from support import after_upgrade, old_home, readings
from support.product import Product
from support.release import once_a_session, running
from support.web import Server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="session")
def original(tmp_path_factory, release):
    def make(folder):
        with closing(Product(folder)) as product:
            old = running(release, product)
            old_home.restore_once(old)
            tokens = old_home.build(old, lambda: [old.daemon("--drain", "0", "--workers", "32")])
            facts = {"tokens": tokens, "reading": readings.read(old)}
            old("backup", folder / "backup.db")
        (folder / "facts.json").write_text(json.dumps(facts))

    return once_a_session(tmp_path_factory, "old-home", make)


@pytest.fixture
def facts(original):
    return json.loads((original / "facts.json").read_text())


@pytest.fixture
def upgraded(cronwise, original):
    """A copy of the home, which the current code has yet to open."""
    shutil.copytree(original / "cronwise", cronwise.home, ignore=shutil.ignore_patterns("wake"))
    cronwise.env["HOME"] = str(original / "home")  # The jobs of its crontab run there.
    return cronwise


def test_every_read_command_prints_what_the_release_printed(upgraded, facts):
    readings.assert_reads_the_same(upgraded, facts["reading"])


def test_old_logs_show_without_times_and_new_ones_with_them(upgraded):
    upgraded("run", "a", env=old_home.FIXED)
    found = upgraded.json("logs", "a", "--grep", "attempt")
    assert found[0]["time"] is None and found[-1]["time"]
    assert upgraded("logs", "spent", "-t").stdout.split() == ["-", "attempt", "2"]


def test_waiting_retries_runs_and_backfills_go_on(upgraded):
    upgraded.daemon(env=old_home.FIXED)
    after_upgrade.waiting_work_goes_on(upgraded)


def test_dead_letters_are_retried_with_the_steps_that_they_held_back(upgraded):
    upgraded.daemon(env=old_home.FIXED)
    after_upgrade.failed_flows_resume(upgraded)


def test_tokens_still_authenticate_and_a_group_sees_only_its_own_jobs(upgraded, facts):
    after_upgrade.tokens_open_what_they_did(Server(upgraded), facts["tokens"])


def test_a_backup_that_the_release_made_restores(cronwise, original, facts):
    reading = facts["reading"]
    restored = cronwise.json("restore", original / "backup.db")
    assert restored["jobs"] == reading["status --json"]["jobs"]
    assert cronwise("crontab", "-l").stdout == old_home.CRONTAB

    # A restore ends what was under way, and leaves the rest of the history as it was.
    ended = {str(run["id"]): run for run in reading["runs -n 0 --json"] if run["finished_at"]}
    runs = {str(run["id"]): run for run in cronwise.runs()}
    assert list(readings.differences(ended, runs)) == []
    assert cronwise("run", "secret").stdout == "**** é\n"


@pytest.mark.parametrize(
    ("new", "is_the_same"),
    [
        ({"causes": ["upstream"], "reason": "reworded", "dead": False, "added": 1}, True),
        ({"causes": ["skipped"], "reason": "why", "dead": False}, False),
        ({"causes": ["upstream", "paused"], "reason": "why", "dead": False}, False),
        ({"causes": ["upstream"], "reason": None, "dead": False}, False),
        ({"causes": ["upstream"], "reason": {"kind": "upstream"}, "dead": False}, False),
        ({"causes": ["upstream"], "reason": "why", "dead": 0}, False),
        ({"causes": ["upstream"], "reason": "why"}, False),
    ],
)
def test_the_comparison_allows_only_new_keys_and_new_wording(new, is_the_same):
    old = {"causes": ["upstream"], "reason": "why", "dead": False}
    assert is_the_same == (not list(readings.differences([old], [new])))
