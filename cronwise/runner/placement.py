"""Where a daemon's runner puts itself and its runs. A command's runner stays where it is."""

import json
from typing import NamedTuple

from cronwise.host.scopes import NoScope, Service, enter_scope
from cronwise.runner.journal import Confinement
from cronwise.runner.run_cgroups import RUNNER_CGROUP, RunCgroups, delegated_cgroup

PLACEMENT_VARIABLE = b"CRONWISE_RUNNER_PLACEMENT"


class Placement(NamedTuple):
    service: Service | None  # The daemon's, if it is one.
    # At shutdown, the jobs get TERM only once the service has stopped. This is for a daemon that
    # stops at once: one that waits for its jobs would wait in vain.
    stops_after_service: bool

    def encode(self) -> bytes:
        return json.dumps(self).encode()


class Place(NamedTuple):
    scope_of: Service | None = None  # Set if the runner is in a scope of its own.
    cgroups: RunCgroups | None = None
    problem: str | None = None  # Why a service's runner has no scope.

    def confinement(self) -> Confinement:
        return Confinement(self.cgroups.controllers if self.cgroups else None, self.problem)


def take_place(placement: bytes) -> Place:
    fields, stops_after_service = json.loads(placement)
    service = Service(*fields) if fields else None
    try:
        root = enter_scope(service, RUNNER_CGROUP, stops_after_service) if service else None
    except NoScope as error:
        return Place(problem=str(error))
    try:
        root = root or delegated_cgroup()
        return Place(service, RunCgroups(root) if root else None)
    except OSError:
        return Place(service)
