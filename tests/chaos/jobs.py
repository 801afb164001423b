"""The jobs, and the test's own record of what was asked of them."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import zip_longest
from random import Random

JOBS = 36  # Besides those in flows.
CAPACITIES = {"single": 1, "double": 2}
QUOTAS = {"batch": 2}
# Every interval is a multiple of this, and each schedule of a job has its own remainder by it.
# So a slot alone tells which schedule it is of.
GRAIN = 100
INTERVALS = (500, 1000, 1500, 2000, 3000, 5000)

# Uptime is the one clock that is never stepped, and the shell reads it without a fork.
# Once the file `calm` exists, jobs are quick and succeed, so that every backlog can clear.
# Only the jobs in flows have $GIVEN, and pass values on.
SCRIPT = """
mark() {
    read -r uptime _ </proc/uptime
    echo "$1 $CRONWISE_RUN_KEY $CRONWISE_ATTEMPT $CRONWISE_RUN_ID $CRONWISE_SCHEDULED_AT $uptime" \\
        "$GIVEN" >>"marks/$CRONWISE_JOB"
}
trap 'mark end; exit 143' TERM
mark start
echo output
if [ -n "$GIVEN" ]; then
    printf '%s\\n' "$CRONWISE_JOB=$CRONWISE_RUN_ID" "$LAST=$CRONWISE_RUN_ID" \\
        >>"$CRONWISE_OUTPUT" && mark wrote
fi
[ -e calm ] || sleep "$SLEEP"
if [ -e calm ] || [ $((CRONWISE_RUN_ID % FAILS_EVERY)) != 0 ]; then mark spared; CODE=0; fi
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
# Given to the first jobs, so that jobs compete for each limit whatever the seed.
_SHARING = [
    *[{"resource": ["single"]}] * 2,
    *[{"resource": ["double"]}] * 4,
    {"resource": ["single", "double"]},
    {"resource": ["double"], "group": "batch"},
    *[{"group": "batch"}] * 5,
]


@dataclass
class Window:
    """The earliest and latest time that a command may have read from the clock."""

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
        return {"every": f"{self.interval}ms", "start": as_time(self.remainder)}

    def after(self, instant):
        return instant + self.interval - (instant - self.remainder) % self.interval


@dataclass
class Backfill:
    job: str
    slots: list[int]
    parallel: int
    may_be_cancelled: bool = False  # Its job was cancelled at some later time.


@dataclass
class Job:
    name: str
    exit_code: int
    at_once: int
    options: dict
    grids: list[Grid] = field(default_factory=list)  # Empty unless it has a repeating schedule.
    schedules_tried: int = 0
    keeps_schedule: bool = False  # An edit would leave no slot in common with the other root.
    in_flow: bool = False
    within: str | None = None  # The `--flow` job that runs it.

    @property
    def is_one_time(self):
        return not self.grids and not self.in_flow

    @property
    def edges(self):
        """The ending that it waits for, by upstream."""
        parts = (edge.partition(":") for edge in self.options.get("after", []))
        return {upstream: ending or "success" for upstream, _, ending in parts}

    def uses(self, name):
        return name in (*self.options.get("resource", []), self.options.get("group"))

    def next_grid(self, chance):
        self.schedules_tried += 1
        return Grid(chance.choice(INTERVALS), self.schedules_tried)


def invent_job(name, chance, sharing=None):
    exit_code = chance.choice([0, 0, 0, 3])
    # Long enough to compete with another job, and short enough to leave workers for the flows.
    sleep = 0.15 if sharing else chance.choice([0, 0, 0, 0.05, 0.1, 0.2, 0.7])
    options = invent_policies(chance) | {
        "env": ["LD_PRELOAD=", f"SLEEP={sleep}", f"CODE={exit_code}", "FAILS_EVERY=1", "GIVEN="],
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
    return Job(name, exit_code, at_once, options | (sharing or {}))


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


def as_time(instant):
    return datetime.fromtimestamp(instant / 1000, UTC).isoformat(timespec="milliseconds")


def first_jobs(cronwise, clock, chance, in_flows):
    (cronwise.folder / "marks").mkdir()
    (cronwise.folder / "alerts").touch()
    (cronwise.folder / "job.sh").write_text(SCRIPT)
    shares = zip_longest(range(JOBS), _SHARING)
    jobs = [invent_job(f"job-{number}", chance, sharing) for number, sharing in shares]
    tables = {f"resources.{name}": {"capacity": most} for name, most in CAPACITIES.items()}
    tables |= {f"groups.{name}": {"workers": most} for name, most in QUOTAS.items()}
    for number, job in enumerate(jobs):
        by_cron = number % 10 == 0
        job.grids = [Grid(2000, 0) if by_cron else job.next_grid(chance)]
        schedule = {"cron": "*/2 * * * * * *"} if by_cron else job.grids[0].options
        tables[f"jobs.{job.name}"] = job.options | schedule | {"command": ". ./job.sh"}
    # The others' retries can all be superseded by their next slots, on a slow machine.
    retried = invent_job("job-retried", Random(0))
    options = {key: value for key, value in retried.options.items() if key not in _SOME_HAVE}
    options |= {"env": ["LD_PRELOAD=", "SLEEP=0", "CODE=3", "FAILS_EVERY=1", "GIVEN="]}
    options |= {"retries": "2", "catch_up": "latest", "priority": "high"}
    jobs.append(Job(retried.name, 3, retried.at_once, options))
    tables[f"jobs.{retried.name}"] = options | {"in": "1s", "command": ". ./job.sh"}
    for job in in_flows:
        tables[f"jobs.{job.name}"] = job.options | (job.grids[0].options if job.grids else {})
    lines = []
    for name, table in tables.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
    (cronwise.folder / "jobs.toml").write_text("\n".join(lines))
    before = clock.now()
    cronwise("apply", "jobs.toml")
    jobs += in_flows
    for grid in (grid for job in jobs for grid in job.grids):
        grid.opened = Window(before, clock.now())
    return jobs
