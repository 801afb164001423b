"""The jobs, and the test's own record of what was asked of them."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

JOBS = 50
# Every interval is a multiple of this, and each schedule of a job has its own remainder by it.
# So a slot alone tells which schedule it is of.
GRAIN = 100
INTERVALS = (500, 1000, 1500, 2000, 3000, 5000)

# Uptime is the one clock that is never stepped, and the shell reads it without a fork.
# Once it is calm, jobs are quick and succeed, so that every backlog can clear.
SCRIPT = """
mark() {
    read -r uptime _ </proc/uptime
    echo "$1 $CRONWISE_RUN_KEY $CRONWISE_ATTEMPT $CRONWISE_RUN_ID $CRONWISE_SCHEDULED_AT $uptime" \\
        >>"marks/$CRONWISE_JOB"
}
trap 'mark end; exit 143' TERM
mark start
echo output
if [ -e calm ]; then mark calm; CODE=0; else sleep "$NAP"; fi
mark end
exit "$CODE"
"""
HOOK = '[ ! -e target-down ] && echo "$CRONWISE_EVENT $CRONWISE_RUN_ID $CRONWISE_COUNT" >>alerts'
_SOME_HAVE = {
    "timeout": "300ms",
    "jitter": "400ms",
    "catch_up_window": "5s",
    "when": "[ ! -e target-down ]",
    "break_after": "3",
}


@dataclass
class Window:
    """The least and the most that the clock may have shown to a command."""

    earliest: int
    latest: int


@dataclass
class Grid:
    """One schedule of a job, from the command that set it to the one that ended it."""

    interval: int
    remainder: int
    opened: Window | None = None
    closed: Window | None = None

    @property
    def options(self):
        start = datetime.fromtimestamp(self.remainder / 1000, UTC)
        return {"every": f"{self.interval}ms", "start": start.isoformat(timespec="milliseconds")}


@dataclass
class Job:
    name: str
    exit_code: int
    at_once: int
    options: dict
    grids: list[Grid] = field(default_factory=list)  # None for a one-time job.
    schedules_tried: int = 0

    def next_grid(self, chance):
        self.schedules_tried += 1
        return Grid(chance.choice(INTERVALS), self.schedules_tried)


def invent_job(name, chance):
    exit_code = chance.choice([0, 0, 0, 3])
    nap = chance.choice([0, 0, 0, 0.05, 0.1, 0.2, 0.7])
    options = invent_policies(chance) | {
        "env": ["LD_PRELOAD=", f"NAP={nap}", f"CODE={exit_code}"],
        "kill_after": "500ms",
        "max_queued": "2",
        "catch_up_limit": "3",
        "retries": str(chance.choice([0, 1, 2])),
        "retry_delay": "150ms",
        "break_for": "2s",
        "on_failure": HOOK,
    }
    at_once = chance.choice([1, 1, 1, 2, 3])
    if at_once > 1:
        options |= {"overlap": "allow", "max_running": str(at_once)}
    for key, value in _SOME_HAVE.items():
        if chance.random() < 0.15:
            options[key] = value
    return Job(name, exit_code, at_once, options)


def invent_policies(chance):
    return {
        "overlap": chance.choice(["skip", "queue", "replace"]),
        "catch_up": chance.choice(["skip", "latest", "all"]),
        "priority": chance.choice(["lowest", "low", "medium", "high"]),
    }


def as_flags(options):
    return [
        f"--{key.replace('_', '-')}={item}"
        for key, value in options.items()
        for item in (value if isinstance(value, list) else [value])
    ]


def first_jobs(cronwise, clock, chance):
    (cronwise.folder / "marks").mkdir()
    (cronwise.folder / "alerts").touch()
    (cronwise.folder / "job.sh").write_text(SCRIPT)
    jobs = [invent_job(f"job-{number}", chance) for number in range(JOBS)]
    lines = ["[defaults]", 'command = ". ./job.sh"']
    for number, job in enumerate(jobs):
        by_cron = number % 10 == 0
        job.grids = [Grid(2000, 0) if by_cron else job.next_grid(chance)]
        schedule = {"cron": "*/2 * * * * * *"} if by_cron else job.grids[0].options
        lines.append(f"[jobs.{job.name}]")
        lines += [f"{key} = {json.dumps(value)}" for key, value in (job.options | schedule).items()]
    (cronwise.folder / "jobs.toml").write_text("\n".join(lines))
    before = clock.now()
    cronwise("apply", "jobs.toml")
    for job in jobs:
        job.grids[0].opened = Window(before, clock.now())
    return jobs
