"""All that a script can read from a home, and whether a later reading still has it."""

import json
import tomllib

from support.batch import batch

# Their wording is not public.
PROSE = {"reason", "story", "message", "error"}

_SIMULATE = "simulate --from 2048-02-27 --to 2048-03-05 --down 2048-02-28..2048-03-02"
_OF_THE_HOME = [
    "list --all",
    "list --failed",
    "list --tag nightly",
    "runs -n 0",
    "dead",
    "backfills",
    "events -n 0",
    "graph",
    "graph b",
    "show nest",
    "show secret",
    "stats",
    "status",
    "top",
    "token list",
    "resource list",
    "resource bookings",
    "group list",
    "agenda --from 2048-02-27",
    _SIMULATE,
]
_OF_A_JOB = ["show {}", "stats {}", "events {} -n 0", "next {} --from 2040-01-01"]


def _lines_of(*starts):
    return lambda text: [line for line in text.splitlines() if line.startswith(starts)]


_NOT_JSON = {
    "export --credentials": tomllib.loads,
    "export --format crontab": lambda text: [
        line for line in text.splitlines() if line and not line.startswith("#")
    ],
    "export --format ics": _lines_of("UID"),
    "crontab -l": str,
    "metrics": lambda text: dict(line.rsplit(" ", 1) for line in _lines_of("cronwise_")(text)),
}


def _questions(product):
    """The read commands, for each job and for each kind of row that it has."""
    jobs, runs = map(json.loads, batch(product, "list --all --json", "runs -n 0 --json"))
    kinds = {(run["job"], run["status"], run["reason"]): run for run in runs}.values()
    # The lists have the same of every job, so the others would only cost time.
    examples = [job["name"] for job in jobs if job["cron"] or job["rrule"]]
    lines = [
        *_OF_THE_HOME,
        *(f"why {job['name']}" for job in jobs),
        *(line.format(name) for name in examples for line in _OF_A_JOB),
        *(f"why {run['job']} --at {run['scheduled_at']}" for run in kinds),
        *(f"logs --run {run['id']}" for run in kinds if run["started_at"]),
    ]
    return [*dict.fromkeys(f"{line} --json" for line in lines), *_NOT_JSON]


def read(product, lines=None):
    lines = lines or _questions(product)
    printed = zip(lines, batch(product, *lines), strict=True)
    reading = {line: _NOT_JSON.get(line, json.loads)(text) for line, text in printed}
    del reading["status --json"]["database"]  # The home may be a copy.
    reading["metrics"].pop("cronwise_metrics_timestamp_seconds", None)
    # The release wrongly left out the jobs that follow others. Its own entries must not change.
    simulated = reading[f"{_SIMULATE} --json"]
    simulated[:] = [entry for entry in simulated if entry["trigger"] != "upstream"]
    return reading


def differences(old, new, path=""):
    """What `new` has lost or changed. It may have more keys, and may word its prose otherwise."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            place = f"{path}.{key}" if path else f"`{key}`"
            if key not in new:
                yield f"{place} is gone"
            elif not (key in PROSE and value and new[key] and type(value) is type(new[key])):
                yield from differences(value, new[key], place)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{path} was {old!r:.200}, and is {new!r:.200}"


def assert_reads_the_same(product, reading):
    found = list(differences(reading, read(product, list(reading))))
    assert not found, "\n".join([f"{len(found)} differences:", *found[:40]])
