"""Breaking a guard on purpose, to show that the checks notice."""

import re
import signal

from chaos.evidence import read_marks
from chaos.world import send
from support import processes


def unique_key(world):
    """Drop the key, and set the cursors back, which the key alone would make harmless."""
    world.wait(lambda: len(_starts(world)) > 100, "some runs")
    world.daemon.kill()
    script = (
        "DROP INDEX runs_once; CREATE INDEX runs_once ON runs (job_id, origin, slot, attempt);"
        "UPDATE jobs SET cursor = cursor - 3000, due_at = 0;"
        "UPDATE revisions SET definition = json_remove(json_set(definition, '$.catch_up', 'all'),"
        " '$.catch_up_limit', '$.catch_up_window')"
    )
    assert world.sql(script).wait() == 0


def journal(world):
    """Wipe what a dead runner wrote about a run that it started, and no daemon has recorded."""
    while True:
        (runner,) = world.wait(world.cronwise.runners, "a runner")
        path = world.journal_of(runner)
        processes.freeze(world.daemon.pid)
        processes.freeze(runner)
        text = path.read_bytes()
        ended = {int(run) for run in re.findall(rb'"ended", (\d+)', text)}
        if _starts(world) - ended:
            break
        send(runner, signal.SIGCONT)
        send(world.daemon.pid, signal.SIGCONT)
        world.live(0.05)
    world.daemon.kill()
    world.kill_runner(runner)
    path.write_bytes(text[: text.index(b"\n") + 1])


def _starts(world):
    marks = read_marks(world.cronwise.folder / "marks")
    return {mark.run for mark in marks if mark.kind == "start"}


SABOTAGE = {"unique-key": unique_key, "journal": journal}
