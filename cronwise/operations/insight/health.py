"""Whether the scheduler is working. Every view asks here, so that no two of them disagree."""

from typing import Any, NamedTuple

import cronwise
from cronwise.background.pool import describe_holders, lanes_without_workers
from cronwise.core.audience import with_flags
from cronwise.core.errors import Problem
from cronwise.core.model.health import Fault, Vitals, is_older
from cronwise.core.model.nodes import START_STANDBY
from cronwise.core.text import counted
from cronwise.core.time.durations import SECOND, rough_duration
from cronwise.engine.workspace import Workspace
from cronwise.host.daemon_lock import daemon_vitals
from cronwise.host.home import Home
from cronwise.host.units import no_daemon

_SEE_LOG = "Its log has the details."
_WORDING = {
    Fault.FROZEN: (
        "{name} is frozen: it has shown no sign of life for {silence}.",
        "If it was stopped, continue it with `kill -CONT`. Otherwise kill it and start it again.",
    ),
    Fault.STOPPING: (
        "{name} is stopping, and starts nothing more.",
        "Start it again once it has stopped.",
    ),
    Fault.DISK_FULL: ("{name} cannot start runs, as the disk is full.", "Free some space."),
    Fault.DATABASE_LOCKED: (
        "{name} cannot start runs, as the database is locked.",
        "End the program that holds the lock.",
    ),
    Fault.OUTAGE: ("{name} cannot start runs, as it cannot use its database or files.", _SEE_LOG),
    Fault.RUNNER_FAILS: ("{name} cannot start runs, as its runner cannot start.", _SEE_LOG),
    Fault.RUNNER_STUCK: (
        "{name} cannot start runs, as its runner is stuck.",
        "Continue or kill the runner, whose pid is in the log.",
    ),
    Fault.REPLICATION: (
        "{name} cannot start runs, as commits wait for replication to a standby.",
        START_STANDBY,
    ),
    Fault.OUTDATED: (
        "{name} is outdated: it runs version {version}, and {installed} is installed.",
        "Restart it.",
    ),
}
_FREE_WORKERS = "Kill the runs that hang and give their jobs a {--timeout}, or add workers."


class Symptom(NamedTuple):
    fault: Fault
    problem: Problem

    def to_json(self) -> dict[str, str | None]:
        return {"kind": self.fault, "message": self.problem.message, "fix": self.problem.fix}


class Health(NamedTuple):
    daemon: dict[str, Any] | None
    symptoms: list[Symptom]  # The worst comes first.
    is_scheduling: bool  # Whether some daemon is able to start runs.
    waiting: int = 0  # The ready runs that lack only a worker.
    full_pool: str | None = None  # Describes those, unless a symptom does. It is no fault yet.

    @property
    def is_healthy(self) -> bool:
        return not self.symptoms

    def to_json(self) -> dict[str, Any]:
        return {
            "daemon": self.daemon and self.daemon | {"healthy": self.is_healthy},
            "problems": [symptom.to_json() for symptom in self.symptoms],
            "waiting_for_worker": self.waiting,
        }


def scheduler_health(space: Workspace) -> Health:
    """It only reads, and asks no process anything, so it answers at once whatever is wrong."""
    daemon = space.daemon()
    vitals = space.deployment.vitals(space.clock()) if daemon else []
    is_scheduling = any(each.is_daemon and not each.fault for each in vitals)
    is_running = any(each.is_daemon for each in vitals)
    health = Health(daemon if is_running else None, _symptoms(space.home, vitals), is_scheduling)
    if daemon and is_scheduling:
        return _with_pool(space, health, daemon.get("workers", space.config.workers))
    return health


def symptoms_without_database(home: Home) -> list[Symptom]:
    """What can be told of one machine's daemon when its database cannot be opened."""
    return _symptoms(home, [vitals] if (vitals := daemon_vitals(home)) else [])


def _symptoms(home: Home, vitals: list[Vitals]) -> list[Symptom]:
    daemons = [each for each in vitals if each.is_daemon]
    if not daemons:
        return [Symptom(Fault.DOWN, no_daemon(home))]
    has_spare = any(not each.fault for each in daemons)
    found = []
    for each in vitals:
        # In a cluster, stopping one node among others is routine.
        is_routine = each.fault == Fault.STOPPING and (has_spare or not each.is_daemon)
        if each.fault and not is_routine:
            found.append(_symptom(each.fault, each))
        if is_older(each.version, cronwise.__version__):
            found.append(_symptom(Fault.OUTDATED, each))
    return sorted(found, key=lambda symptom: not symptom.fault.stops_scheduling)


def _symptom(fault: Fault, vitals: Vitals) -> Symptom:
    message, fix = _WORDING[fault]
    silence = rough_duration(max(1, vitals.silent_for // SECOND) * SECOND)
    facts = {"name": vitals.name, "version": vitals.version, "installed": cronwise.__version__}
    return Symptom(fault, Problem(message.format(silence=silence, **facts), fix))


def _with_pool(space: Workspace, health: Health, workers: int) -> Health:
    if not (lanes := lanes_without_workers(space, workers)):
        return health
    stalls, short = space.store.stalls, set(lanes)
    stalled = next((each.lane for each in stalls.reported() if each.lane in short), None)
    waiting = sum(stalls.count_ready(lane) for lane in lanes if space.group in (None, lane.group))
    if not (waiting or stalled):
        return health
    runs = f"{counted(waiting, 'run')} {'waits' if waiting == 1 else 'wait'}"
    lane = stalled or next(lane for lane in lanes if space.group in (None, lane.group))
    from cronwise.operations.access.redaction import Redaction  # It brings in the editing of jobs.

    holders = describe_holders(space, lane, Redaction(space).has)
    words = f"{runs if waiting else 'runs of other groups wait'} for a worker, and {holders}."
    if stalled is None:
        return health._replace(waiting=waiting, full_pool=words)
    problem = Problem(f"the scheduler is stalled: {words}", with_flags(_FREE_WORKERS))
    symptom = Symptom(Fault.STALLED, problem)
    return health._replace(symptoms=[symptom, *health.symptoms], waiting=waiting)
