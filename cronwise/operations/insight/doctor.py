"""Checking for anything that would keep jobs from running, or failures from being reported."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import NamedTuple

from cronwise.alerts.outbox import describe_target, targets
from cronwise.alerts.senders import why_unusable
from cronwise.calendars.polling import describe_trouble
from cronwise.core.errors import CronwiseError, Problem
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.health import Fault
from cronwise.core.text import counted, printable, to_bytes
from cronwise.core.urls import masked_url
from cronwise.engine.flows.graph import Graph
from cronwise.engine.runs import breaker
from cronwise.engine.workspace import Workspace
from cronwise.host import systemd
from cronwise.host.accounts import account_problem, own_name
from cronwise.host.config import Config, load_config
from cronwise.host.home import Home
from cronwise.operations.admin.service import DAEMON, inspect_service, journal, service_warnings
from cronwise.operations.insight.health import Symptom, scheduler_health, symptoms_without_database
from cronwise.operations.jobs.link_checks import flow_warnings
from cronwise.operations.jobs.warnings import obstacles, queue_problem
from cronwise.operations.workspaces import collect_results
from cronwise.runner.secrets import Unreadable, read_env_file, read_secret

OK, WARNING, PROBLEM = "ok", "warning", "problem"

_LEAST_FREE_BYTES = 50 * 1000**2
_SECRET_TIMEOUT = 10.0


class Finding(NamedTuple):
    check: str
    status: str
    message: str
    fix: str | None = None
    job: str | None = None

    @classmethod
    def of(cls, check: str, problem: Problem, default_fix: str | None = None) -> "Finding":
        return cls(check, PROBLEM, problem.message, problem.fix or default_fix)

    def to_json(self) -> dict[str, str | None]:
        """The fix was released under the key `mend`."""
        return {"mend" if key == "fix" else key: value for key, value in self._asdict().items()}


def examine(home: Home) -> Iterator[Finding]:
    yield from [] if home.url else _service(home)
    config = Config()
    try:
        config = load_config(home.config)
    except CronwiseError as error:
        yield Finding.of("settings", error, "Correct the file, or move it away.")
    try:
        space = Workspace.open(home, config=config)
        with closing(space.store):
            space.store.check_integrity(sys.maxsize)
            collect_results(space)
            verdict = "answers" if home.url else "passes its check"
            yield Finding("database", OK, f"{printable(home.database)} {verdict}")
            yield from _scheduler(space)
            yield from _nodes(space)
            yield from _jobs(space)
            yield from _alerts(space)
            yield from _calendars(space)
    except CronwiseError as error:
        fix = "Fix that, and try again." if home.url else "`cronwise restore` puts back a backup."
        yield Finding.of("database", error, fix)
        yield from [] if home.url else map(_of_symptom, symptoms_without_database(home))
    yield from _disk(home)


def _scheduler(space: Workspace) -> Iterator[Finding]:
    health = scheduler_health(space)
    yield from map(_of_symptom, health.symptoms)
    if health.daemon and health.is_healthy:
        yield Finding("daemon", OK, f"running, pid {health.daemon['pid']}")
    if health.full_pool:
        yield Finding("pool", WARNING, health.full_pool, "See `cronwise top`.")


def _of_symptom(symptom: Symptom) -> Finding:
    if symptom.fault == Fault.DOWN and not systemd.is_booted():
        fix = "Run `cronwise daemon` under your supervisor."
        return Finding("daemon", PROBLEM, symptom.problem.message, fix)
    return Finding.of("pool" if symptom.fault == Fault.STALLED else "daemon", symptom.problem)


def _service(home: Home) -> Iterator[Finding]:
    service, install = inspect_service(DAEMON), "Run `cronwise service install`."
    if not service.systemd:
        yield Finding("service", OK, "systemd is not in use here, so lingering does not matter")
    elif not service.installed:
        yield Finding("service", WARNING, "not installed, so nothing restarts the daemon", install)
    else:
        if service.state != "active" or not service.enabled:
            state = f"{service.state}, and {'enabled' if service.enabled else 'not enabled'}"
            yield Finding("service", PROBLEM, state, f"{install} `{journal(DAEMON)}` has its log.")
        elif warnings := service_warnings(home, DAEMON, service._replace(lingering=True)):
            yield Finding.of("service", warnings[0])
        else:
            yield Finding("service", OK, "active, and enabled")
        if service.lingering:
            yield Finding("lingering", OK, "on")
        else:
            message = "off, so jobs run only while you are logged in"
            yield Finding(
                "lingering", PROBLEM, message, f"Run `loginctl enable-linger {own_name()}`."
            )


def _nodes(space: Workspace) -> Iterator[Finding]:
    if (cluster := space.store.cluster) is None:
        return
    now, nodes = space.clock(), cluster.nodes.all()
    up = Counter(node.role for node in nodes if node.state(now) == "up")
    if up["daemon"]:
        yield Finding(
            "nodes", OK, f"{counted(up['daemon'], 'daemon')}, {counted(up['worker'], 'worker')}"
        )
    for node in nodes:
        if node.state(now) == "silent":
            yield Finding("nodes", WARNING, f"{node.name} is silent", "See `cronwise nodes`.")
    specs = filter(None, map(Job.spec_if_readable, space.store.jobs.all(ended_too=False)))
    for spec in {spec.queue: spec for spec in specs if not spec.flow}.values():
        if problem := queue_problem(space, spec):
            yield Finding.of("queue", problem)


def _disk(home: Home) -> Iterator[Finding]:
    folders = {os.stat(each).st_dev: each for each in (home.logs, home.data) if os.path.isdir(each)}
    for folder in folders.values():
        free = shutil.disk_usage(folder).free
        message = f"{free // 1000**2:,} MB free for {printable(folder)}"
        fix = "Free some space, or lower max_total_log_size." if free < _LEAST_FREE_BYTES else None
        yield Finding("disk", PROBLEM if fix else OK, message, fix)


def _jobs(space: Workspace) -> Iterator[Finding]:
    jobs, is_healthy = space.store.jobs.all(ended_too=False), True
    graph = Graph(space.store)
    for job in jobs:
        for finding in _job(space, graph, job):
            is_healthy = is_healthy and finding.status != PROBLEM
            yield finding._replace(job=job.name)
    if is_healthy:
        found = "programs, folders and secrets found"
        found = "their files on the workers are not checked" if space.store.cluster else found
        yield Finding("jobs", OK, f"{counted(len(jobs), 'job')}: {found}")
    if dead := space.store.statistics.dead_letters():
        yield Finding("runs", WARNING, counted(dead, "dead letter"), "See `cronwise dead`.")


def _job(space: Workspace, graph: Graph, job: Job) -> Iterator[Finding]:
    if error := job.error():
        yield Finding.of("job", error)
        return
    yield from [] if space.store.cluster else _on_this_machine(job.spec, job.name)
    for warning in flow_warnings(graph, job, space.clock()):
        yield Finding.of("job", warning)
    if breaker.open_until(space.store, job) is not None:
        fix = f"See `cronwise why {job.name}`."
        yield Finding("job", WARNING, "its circuit breaker is open", fix)
    yield from _unusable_targets(targets(Config(), job, "notify"))


def _on_this_machine(spec: JobSpec, job_name: str) -> Iterator[Finding]:
    for obstacle in obstacles(spec, job_name):
        yield Finding.of("job", obstacle)
    if spec.user and (problem := account_problem(spec.user)):
        fix = f"Create the account, or run `cronwise edit {job_name} --unset user`."
        yield Finding.of("job", problem, fix)
    if message := _unreadable_secret(spec):
        fix = f"Make it readable, or name another source with `cronwise edit {job_name}`."
        yield Finding("job", PROBLEM, message, fix)


def _unreadable_secret(spec: JobSpec) -> str | None:
    """A `cmd:` secret is run only if we are the account that the job would run it as."""
    if not spec.secret and not spec.env_file:
        return None
    environment = dict(os.environb) | {to_bytes(k): to_bytes(v) for k, v in spec.env.items()}
    folder = spec.cwd if spec.cwd and os.path.isdir(spec.cwd) else "/"
    try:
        environment |= read_env_file(spec.env_file) if spec.env_file else {}
        for name, reference in spec.secret.items():
            if spec.user in (None, own_name()) or reference.startswith("file:"):
                read_secret(name, reference, environment, folder, _SECRET_TIMEOUT)
    except Unreadable as error:
        return str(error)
    return None


_why_unusable = cache(why_unusable)


def _unusable_targets(urls: list[str]) -> Iterator[Finding]:
    for url in urls:
        if problem := _why_unusable(url):
            fix = "Fix the target, and then test it with `cronwise notify test`."
            yield Finding("alerts", PROBLEM, f"{masked_url(url)}: {problem}", fix)


def _calendars(space: Workspace) -> Iterator[Finding]:
    for calendar in space.store.calendars.in_use():
        if calendar.error:
            fix = "Fix the calendar or its address. A running daemon tries again each minute."
            yield Finding(
                "calendar",
                WARNING if calendar.read_at else PROBLEM,
                describe_trouble(calendar),
                fix,
            )


def _alerts(space: Workspace) -> Iterator[Finding]:
    yield from _unusable_targets(targets(space.config, None, "notify"))
    delayed = {each.target: each for each in space.store.outbox.unsent() if each.error}
    for delivery in delayed.values():
        if job := space.store.jobs.get(delivery.target.job_id):
            message = f"an alert to {describe_target(space, job, delivery)} fails: {delivery.error}"
            fix = "Fix the target. The alerts that are waiting are then sent."
            yield Finding("alerts", PROBLEM, message, fix, job.name)
