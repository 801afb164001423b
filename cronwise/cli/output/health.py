"""The scheduler's health in a word or two."""

from cronwise.cli.output.tables import Cell
from cronwise.core.model.health import Fault
from cronwise.operations.insight.health import Health

_STATES = {Fault.DOWN: "not running", Fault.FROZEN: "frozen", Fault.STOPPING: "stopping"}


def daemon_state(health: Health) -> Cell:
    if health.is_healthy:
        return Cell("running", "green")
    if health.is_scheduling:
        return Cell("running but unhealthy", "red")
    return Cell(_STATES.get(health.symptoms[0].fault, "unable to start runs"), "red")
