"""Checking for anything that would keep jobs from running, or failures from being reported."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache

from cronwise.alerts.outbox import describe_target, targets
from cronwise.alerts.senders import why_unusable
from cronwise.calendars.polling import describe_trouble
from cronwise.core.errors import CronwiseError
from cronwise.core.jobs.job import Job
from cronwise.core.model.health import Fault
from cronwise.core.text import counted, listed, printable
from cronwise.core.urls import masked_url
from cronwise.engine.flows.graph import Graph
from cronwise.engine.runs import breaker
from cronwise.engine.workspace import Workspace
from cronwise.host import systemd
from cronwise.host.config import Config, load_config
from cronwise.host.home import Home
from cronwise.host.probe import NoAnswer, probe
from cronwise.host.schedulers import Machine
from cronwise.operations.insight.blocked import blocked_jobs
from cronwise.operations.insight.findings import OK, PROBLEM, WARNING, Finding, without_repeats
from cronwise.operations.insight.health import Symptom, scheduler_health, symptoms_without_database
from cronwise.operations.insight.job_needs import examine_needs
from cronwise.operations.insight.old_schedulers import examine_imports
from cronwise.operations.insight.replication_checks import examine_replication
from cronwise.operations.insight.service_checks import examine_services
from cronwise.operations.jobs.holiday_checks import holidays_ending_soon
from cronwise.operations.jobs.limits import limit_problems
from cronwise.operations.jobs.link_checks import flow_warnings
from cronwise.operations.jobs.warnings import queue_problem
from cronwise.operations.workspaces import collect_results
from cronwise.runner.journal import newest_confinement

_LEAST_FREE_BYTES = 50 * 1000**2
_TIMEOUT = 10.0  # Seconds for systemd, and for cronwise's own files.


def examine(home: Home) -> list[Finding]:
    """Every look outside the database has a time limit."""
    return without_repeats(_findings(home))


def _findings(home: Home) -> Iterator[Finding]:
    yield from _in_time("service", "systemd", lambda: examine_services(home))
    try:
        disks = probe(lambda: list(_disk(home)), _TIMEOUT)
    except NoAnswer:  # Opening the database would never end.
        yield _no_answer("disk", f"the file system with {printable(home.data)} or its logs")
        return
    config = Config()
    try:
        config = probe(lambda: load_config(home.config), _TIMEOUT)
    except NoAnswer:
        yield _no_answer("settings", printable(home.config))
    except CronwiseError as error:
        yield Finding.of("settings", error, "Correct the file, or move it away.")
    try:
        space = Workspace.open(home, config=config)
        with closing(space.store):
            space.store.check_integrity(sys.maxsize)
            yield from (replication := list(examine_replication(space)))
            if not any(each.status == PROBLEM for each in replication):  # It would have to wait.
                collect_results(space)
            verdict = "answers" if home.url else "passes its check"
            yield Finding("database", OK, f"{printable(home.database)} {verdict}")
            yield from _scheduler(space)
            yield from _cgroups(home)
            yield from _nodes(space)
            yield from _jobs(space)
            yield from examine_imports(space, Machine.current())
            yield from _alerts(space)
            yield from _calendars(space)
    except CronwiseError as error:
        fix = "Fix that, and try again." if home.url else "`cronwise restore` puts back a backup."
        yield Finding.of("database", error, fix)
        yield from [] if home.url else map(_of_symptom, symptoms_without_database(home))
    yield from disks or _disk(home)  # A new home had no folders until now.


def _in_time(check: str, what: str, look: Callable[[], Iterator[Finding]]) -> list[Finding]:
    try:
        return probe(lambda: list(look()), _TIMEOUT)
    except NoAnswer:
        return [_no_answer(check, what)]


def _no_answer(check: str, what: str) -> Finding:
    message = f"{what} did not answer within {_TIMEOUT:g} seconds"
    return Finding(check, PROBLEM, message, "Find out why it hangs, and try again.")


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


def _cgroups(home: Home) -> Iterator[Finding]:
    if home.url or (found := newest_confinement(home.runners)) is None:
        return
    if found.scope_problem:
        message = f"{found.scope_problem}, so at a shutdown jobs get KILL and no TERM"
        fix = "Install the package dbus-user-session if it is missing, and restart the service."
        yield Finding("cgroups", WARNING, message, fix)
    elif found.controllers is None:
        yield Finding("cgroups", OK, "none here, so a kill misses processes that call setsid")
    else:
        limits = f", which can limit {listed(found.controllers)}" if found.controllers else ""
        yield Finding("cgroups", OK, f"each run gets one{limits}")


def _disk(home: Home) -> Iterator[Finding]:
    own = (home.state, home.logs, home.data)
    folders = {os.stat(each).st_dev: each for each in own if os.path.isdir(each)}
    for folder in folders.values():
        free = shutil.disk_usage(folder).free
        message = f"{free // 1000**2:,} MB free for {printable(folder)}"
        fix = "Free some space, or lower max_total_log_size." if free < _LEAST_FREE_BYTES else None
        yield Finding("disk", PROBLEM if fix else OK, message, fix)


def _jobs(space: Workspace) -> Iterator[Finding]:
    jobs, is_healthy = space.store.jobs.all(ended_too=False), True
    graph, blocked = Graph(space.store), blocked_jobs(space)
    specs = {job.name: spec for job in jobs if (spec := job.spec_if_readable())}
    needs = examine_needs(specs) if specs and space.deployment.is_local else {}
    for job in jobs:
        for finding in (*needs.get(job.name, []), *_job(space, graph, job, blocked.get(job.id))):
            is_healthy = is_healthy and finding.status != PROBLEM
            yield finding.about(job.name)
    if is_healthy:
        found = "programs, folders and secrets found"
        found = "their files on the workers are not checked" if space.store.cluster else found
        yield Finding("jobs", OK, f"{counted(len(jobs), 'job')}: {found}")
    if dead := space.store.statistics.dead_letters():
        yield Finding("runs", WARNING, counted(dead, "dead letter"), "See `cronwise dead`.")


def _job(space: Workspace, graph: Graph, job: Job, blocked_on: str | None) -> Iterator[Finding]:
    if error := job.error():
        yield Finding.of("job", error)
        return
    if blocked_on:
        fix = f"Repair what it waits for, or run `cronwise kill {job.name}`."
        yield Finding("job", PROBLEM, f"a run is blocked in its start: it is {blocked_on}", fix)
    for warning in flow_warnings(graph, job, space.clock()):
        yield Finding.of("job", warning)
    for problem in limit_problems(space, job.spec) if space.deployment.is_local else ():
        yield Finding("job", WARNING, problem.message, problem.fix)
    for problem in holidays_ending_soon(job.spec, space.clock()):
        yield Finding("job", WARNING, problem.message, problem.fix)
    if breaker.open_until(space.store, job) is not None:
        fix = f"See `cronwise why {job.name}`."
        yield Finding("job", WARNING, "its circuit breaker is open", fix)
    yield from _unusable_targets(targets(Config(), job, "notify"))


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
            yield Finding("alerts", PROBLEM, message, fix).about(job.name)
