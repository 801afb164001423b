"""The jobs that are in flows.

      ┌─ left ──┐          tick ─┐          prepare ── nest ── publish
top ──┤         ├─ join          ├─ both                 │
      └─ right ─┘          tock ─┘                  inner ── innermost

`rescue` follows a failure of `left`, and `cleanup` follows the whole diamond, however it ends.
"""

from chaos.jobs import HOOK, Grid, Job

LAST = "LAST"  # Every job writes its run's id under this key, and under its own name.


def flow_jobs():
    jobs = [
        _root("top", 1000, catch_up="all", fails_every=7),
        _step("left", after=["top"], fails_every=2, retries=1, resource=["single"]),
        _step("right", after=["top"], sleep=0.1, resource=["double"], group="batch"),
        _step("join", after=["left", "right"], resource=["single", "double"]),
        _step("rescue", after=["left:failure"]),
        _step("cleanup", after=[f"{name}:always" for name in ("join", "right", "left")]),
        _root("tick", 1000, catch_up="latest", keeps_schedule=True),
        _root("tock", 1500, catch_up="skip", keeps_schedule=True, jitter="400ms", retries=1),
        _step("both", after=["tick", "tock"], group="batch"),
        _root("prepare", 1500, catch_up="latest"),
        _step("nest", after=["prepare"], flow="inner", retries=1, timeout="30s"),
        _step("inner", within="nest", manual=True, fails_every=5, resource=["double"]),
        _step("innermost", within="nest", after=["inner"], fails_every=3),
        _step("publish", after=["nest"]),
    ]
    given = " ".join(f"{key}=$CRONWISE_IN_{key}" for key in [LAST, *(job.name for job in jobs)])
    for job in jobs:
        if "flow" not in job.options:
            job.options["command"] = f'GIVEN="{given}" LAST={LAST}; . ./job.sh'
    return jobs


def _root(name, interval, keeps_schedule=False, **options):
    job = _step(name, catch_up_limit="3", overlap="queue", **options)
    job.grids, job.schedules_tried = [Grid(interval, 1)], 1
    job.keeps_schedule = keeps_schedule
    return job


def _step(name, sleep=0.03, fails_every=None, retries=0, within=None, **options):
    exit_code = 3 if fails_every else 0
    env = ["LD_PRELOAD=", f"SLEEP={sleep}", f"CODE={exit_code}", f"FAILS_EVERY={fails_every or 1}"]
    options |= {"retries": str(retries), "retry_delay": "150ms", "max_queued": "2"}
    if "flow" not in options:
        options |= {"env": env, "kill_after": "500ms"}
    if not within:  # There, a failure stops being final when the nest is tried again.
        options["on_failure"] = HOOK
    return Job(name, exit_code, 1, options, in_flow=True, within=within)
