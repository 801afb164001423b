"""`apply` and `import` of 100,000 jobs, plain or varied, and `apply` of the same file again."""

import random
import time
from collections import defaultdict

import tomli_w

from bench.figures import of_rounds
from bench.stage import Cronwise

JOBS = 100_000
_TASKS = ("backup", "report", "sync", "cleanup", "invoices", "reindex", "thumbnails", "digest")
_ZONES = ("Europe/Berlin", "America/New_York", "Asia/Tokyo", "UTC")
_STEPS = (
    ("apply", ("apply", "jobs.toml"), "added", 6),
    ("apply again, unchanged", ("apply", "jobs.toml"), "unchanged", 3),
    ("import", ("import", "crontab"), "added", 6),
)


def measure(stage, rounds):
    yield from _measure(stage, rounds, "plain", plain_files(JOBS))
    yield from _measure(
        stage, rounds, "varied", {"jobs.toml": job_file(JOBS), "crontab": crontab(JOBS)}
    )


def _measure(stage, rounds, kind, files):
    took = defaultdict(list)
    for _ in range(rounds):
        places = {name: stage.place(Cronwise) for name in files}
        for name, place in places.items():
            (place.folder / name).write_text(files[name])
        for label, (command, name), outcome, _ in _STEPS:
            began = time.monotonic()
            printed = places[name](command, name).stdout
            took[label].append(time.monotonic() - began)
            assert printed.endswith(f"{JOBS:,} {outcome}.\n"), printed[-200:]
        stage.close()
    for label, _, _, most in _STEPS:
        yield of_rounds(f"{JOBS:,} {kind} jobs: {label}", took[label], "s", most=most)


def plain_files(count):
    """Each job has its own command, one of 1,440 daily times, and no options."""
    jobs = [(f"{n % 60} {n // 60 % 24} * * *", f"echo {n}") for n in range(count)]
    tables = {f"job-{n}": {"cron": cron, "command": run} for n, (cron, run) in enumerate(jobs)}
    lines = "".join(f"{cron} {run}\n" for cron, run in jobs)
    return {"jobs.toml": tomli_w.dumps({"jobs": tables}), "crontab": lines}


def job_file(count):
    """Each job has its own name and command, and two options on average."""
    draw, jobs = random.Random(1), {}
    for number in range(count):
        options = {
            "timeout": f"{draw.randint(1, 90)}m",
            "retries": draw.randint(1, 5),
            "tag": [f"team-{draw.randrange(40)}"],
            "tz": draw.choice(_ZONES),
            "env": {"CUSTOMER": str(number)},
            "description": f"Asked for in ticket {number}",
        }
        chosen = {key: value for key, value in options.items() if draw.random() < 1 / 3}
        name = f"{draw.choice(_TASKS)}-{number}"
        jobs[name] = {"command": _command(draw, number), **_schedule(draw), **chosen}
    return tomli_w.dumps({"defaults": {"env": {"PATH": "/usr/bin:/bin"}}, "jobs": jobs})


def crontab(count):
    draw, lines = random.Random(1), ["PATH=/usr/bin:/bin", 'MAILTO=""']
    for number in range(count):
        if number % 1000 == 0:
            lines += ["", f"CRON_TZ={draw.choice(_ZONES)}", f"TEAM=team-{number // 1000}"]
        if draw.random() < 0.2:
            lines.append(f"# Asked for in ticket {number}")
        lines.append(f"{_cron(draw)} {_command(draw, number)}")
    return "\n".join([*lines, ""])


def _command(draw, number):
    task = draw.choice(_TASKS)
    return draw.choice(
        [
            f"/usr/local/bin/{task} --customer {number}",
            f"cd /srv/site{number} && ./{task}.sh >> {task}.log 2>&1",
            f"flock -n /tmp/{number}.lock /opt/{task}/run.py site{number}",
        ]
    )


def _schedule(draw):
    hour, minute = draw.randrange(24), draw.randrange(0, 60, 5)
    schedules = [
        {"cron": _cron(draw)},
        {"every": f"{draw.randint(1, 240)}m"},
        {"every": f"weekday at {hour:02}:{minute:02}"},
        {"rrule": f"FREQ=WEEKLY;BYDAY=MO,TH;BYHOUR={hour};BYMINUTE={minute}"},
        {"manual": True},
    ]
    return draw.choices(schedules, weights=[75, 15, 5, 2, 3])[0]


def _cron(draw):
    """About 16,000 different expressions among 100,000."""
    hour, minute = draw.randrange(24), draw.randrange(60)
    expressions = [
        f"{minute} {hour} * * *",
        f"{minute} * * * *",
        f"*/{draw.choice([2, 5, 10, 15, 30])} * * * *",
        f"{minute} {hour} * * {draw.choice(['1-5', 'sun', 'sat', '1'])}",
        f"{minute} {hour} {draw.randint(1, 28)} * *",
        draw.choice(["@hourly", "@daily", "@weekly"]),
    ]
    return draw.choices(expressions, weights=[35, 15, 15, 20, 10, 5])[0]
