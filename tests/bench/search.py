"""Searching 1 GB of logs, beside `grep -r`."""

import os
import random
import subprocess
import time
from contextlib import suppress

from bench.figures import of_rounds, paired_ratio
from bench.population import invent_history, with_idle_jobs
from support import processes
from support.product import PROGRAM

JOBS, RUNS_EACH, LOG_SIZE = 10, 100, 10**6
# Each is found in one line of each log.
SEARCHES = (
    ("Permission denied",),
    ("-i", "permission denied"),
    ("fatal|denied|panic",),
    ("code=[0-9]+ .*denied",),
)
WITHOUT_PLAIN_TEXT = "[A-Z][a-z]{9}"


def measure(stage, rounds):
    cronwise = with_idle_jobs(stage, JOBS)
    _invent_logs(cronwise)
    for search in SEARCHES:
        ours = [PROGRAM, "logs", *search[:-1], "--grep", search[-1]]
        theirs = ["grep", "-rE", *search, cronwise.home / "logs"]
        (wall, cpu, memory), (grep_wall, grep_cpu, _) = _in_turn(cronwise, rounds, ours, theirs)
        yield of_rounds(" ".join(search), wall, "s")
        yield paired_ratio("grep -rE", wall, grep_wall, most=3)
        yield paired_ratio("grep -rE, in CPU time", cpu, grep_cpu, most=3)
    tenth = [_cost(cronwise, [*ours, "job-0"], RUNS_EACH)[2] for _ in range(rounds)]
    yield of_rounds("memory", memory, "MB")
    yield paired_ratio("a tenth of the logs", memory, tenth, most=1.2)
    folder = cronwise.home / "logs" / str(cronwise.json("show", "job-0")["id"])
    ours = [PROGRAM, "logs", "job-0", "--grep", WITHOUT_PLAIN_TEXT]
    theirs = ["grep", "-rE", WITHOUT_PLAIN_TEXT, folder]
    (wall, *_), (grep_wall, *_) = _in_turn(cronwise, rounds, ours, theirs, lines=RUNS_EACH)
    yield of_rounds(f"{WITHOUT_PLAIN_TEXT}, in a tenth of the logs", wall, "s")
    yield paired_ratio("grep -rE", wall, grep_wall, most=3)


def _in_turn(cronwise, rounds, *commands, lines=JOBS * RUNS_EACH):
    """For each command, the samples of each kind of cost."""
    costs = [[_cost(cronwise, command, lines) for command in commands] for _ in range(rounds)]
    return [zip(*each, strict=True) for each in zip(*costs, strict=True)]


def _invent_logs(cronwise):
    chance = random.Random(1)
    words = ["copied", "file", "snapshot", "index", "pack", "done", "reading", "tree", "uploaded"]
    lines = [
        f"2027-01-04 09:{n % 60:02}:{n % 59:02} INFO {' '.join(chance.choices(words, k=4))}"
        f" /srv/data/{chance.getrandbits(48):x} code={n % 7}\n"
        for n in range(LOG_SIZE // 60)
    ]
    lines[len(lines) // 2] = "2027-01-04 09:00:00 ERROR code=13 /srv/data: Permission denied\n"
    text = "".join(lines).encode()[: LOG_SIZE - 1] + b"\n"
    invent_history(cronwise, RUNS_EACH)
    cronwise.sql("UPDATE runs SET output_size = ?1, log_size = ?1 WHERE id > 1", LOG_SIZE)
    for job, run in cronwise.sql("SELECT job_id, id FROM runs WHERE id > 1"):
        (folder := cronwise.home / "logs" / str(job)).mkdir(exist_ok=True)
        (folder / f"{run}.log").write_bytes(text)
    os.sync()


def _cost(cronwise, command, lines):
    """Wall time, CPU time and peak memory. grep would stop early if it wrote to /dev/null."""
    began, found, memory = time.monotonic(), 0, 0
    with subprocess.Popen(command, env=cronwise.env, stdout=subprocess.PIPE) as process:
        for _ in process.stdout:
            found += 1
            with suppress(KeyError):  # It has ended. `ru_maxrss` would start from our own size.
                memory = int(processes.status(process.pid)["VmHWM"].split()[0])
        usage = os.wait4(process.pid, 0)[2]
    assert found == lines
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, memory * 1024 / 1e6
