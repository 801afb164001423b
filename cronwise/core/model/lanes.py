"""A lane holds the ready runs, of any jobs, that need the same group, resources and queue.

Only the first run of each lane is looked at, so 10,000 runs that wait for one resource cost the
others no more than one does.
"""

from functools import lru_cache
from typing import NamedTuple

from cronwise.core.model.nodes import DEFAULT_QUEUE

# The stored prefix of lanes that take no worker, which makes them sort first.
_NO_WORKER = "!"


class Lane(NamedTuple):
    group: str
    resources: tuple[str, ...]
    takes_worker: bool
    queue: str = DEFAULT_QUEUE


@lru_cache(maxsize=4096)
def encode_lane(lane: Lane) -> str:
    names = ("" if lane.takes_worker else _NO_WORKER) + ",".join([lane.group, *lane.resources])
    return names if lane.queue == DEFAULT_QUEUE else f"{names}@{lane.queue}"


@lru_cache(maxsize=4096)
def decode_lane(text: str | None) -> Lane:
    names, _, queue = str(text or "").partition("@")
    group, *resources = names.removeprefix(_NO_WORKER).split(",")
    return Lane(group, tuple(resources), not names.startswith(_NO_WORKER), queue or DEFAULT_QUEUE)


def resource_prefix(lane: Lane) -> str:
    """As stored, what every lane of this lane's group that needs resources begins with."""
    return "".join(encode_lane(lane).partition(",")[:2])
