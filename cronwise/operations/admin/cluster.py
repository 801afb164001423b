"""What commands need to know about a cluster."""

from cronwise.core.model.nodes import Node
from cronwise.engine.workspace import Workspace
from cronwise.host.home import Home
from cronwise.store.store import require_cluster_extra


def list_nodes(space: Workspace) -> list[Node]:
    return space.deployment.nodes()


def daemon_module(home: Home) -> str:
    """The module that runs a daemon or a worker for this installation."""
    if home.url is None:
        return "cronwise.daemon"
    require_cluster_extra()
    return "cronwise.cluster"
