"""Setting and listing resources and groups."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from cronwise.core.errors import BadInput, Problem
from cronwise.core.model.graph import LinkKind
from cronwise.core.model.limits import DEFAULT_GROUP, Group, Resource, overbooked
from cronwise.core.names import check_name
from cronwise.core.options.flow_kinds import GROUP_OPTIONS, RESOURCE_OPTIONS, read_limit
from cronwise.core.policy.capacity import Capacity
from cronwise.core.text import quoted, suggestion
from cronwise.core.time.instants import END_OF_TIME
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction
from cronwise.store.store import Store


class Usage(NamedTuple):
    limit: Resource | Group
    running: int
    queued: int  # The runs that wait only for a resource or a worker.
    jobs: list[str]

    def to_json(self) -> dict[str, Any]:
        usage = {"running": self.running, "queued": self.queued, "jobs": self.jobs}
        return {"name": self.limit.name, **settings_of(self.limit), **usage}


def settings_of(limit: Resource | Group) -> dict[str, Any]:
    options = RESOURCE_OPTIONS if isinstance(limit, Resource) else GROUP_OPTIONS
    values = {name: getattr(limit, name) for name in options}
    return {name: value and options[name].kind.to_json(value) for name, value in values.items()}


def set_resource(space: Workspace, name: str, given: Mapping[str, object]) -> Usage:
    name = check_name(name, "resource")
    with space.change() as now:
        old = space.store.limits.resources([name]).get(name) or Resource(name)
        _save_limit(space, read_limit(old, given), now)
    return next(each for each in list_resources(space) if each.limit.name == name)


def set_group(space: Workspace, name: str, given: Mapping[str, object]) -> Usage:
    name = check_name(name, "group")
    with space.change() as now:
        _save_limit(
            space, read_limit(space.store.limits.groups().get(name) or Group(name), given), now
        )
    return next(each for each in list_groups(space) if each.limit.name == name)


def _save_limit(space: Workspace, new: Resource | Group, now: int) -> None:
    limits = space.store.limits
    old: Resource | Group
    if isinstance(new, Resource):
        old = limits.resources([new.name]).get(new.name) or Resource(new.name)
        refuse_if_overbooked(space.store, new, now)
        limits.set_resources([new])
    else:
        old = limits.groups().get(new.name) or Group(new.name)
        limits.set_groups([new])
    if changes := changed_settings(old, new):
        kind = f"{kind_of(new)}.set"
        space.store.events.add(now, kind, name=new.name, by=space.actor, changes=changes)


def refuse_if_overbooked(store: Store, new: Resource, now: int) -> None:
    if clashing := overbooked(store.bookings.during(now, END_OF_TIME, new.name), new.capacity):
        raise BadInput(
            f"the resource {quoted(new.name)} is booked beyond a capacity of {new.capacity}.",
            f"First: cronwise resource unbook {clashing[-1].id}",
        )


def changed_settings(old: Resource | Group, new: Resource | Group) -> dict[str, list[Any]]:
    """The old and new value of each setting that differs."""
    before, after = settings_of(old), settings_of(new)
    return {key: [before[key], after[key]] for key in after if before[key] != after[key]}


def kind_of(limit: Resource | Group) -> str:
    return LinkKind.RESOURCE if isinstance(limit, Resource) else LinkKind.GROUP


def remove_limit(space: Workspace, kind: str, name: str) -> Usage:
    store, name = space.store, check_name(name, kind)
    with space.change() as now:
        known = list_resources(space) if kind == LinkKind.RESOURCE else list_groups(space)
        usage = next((each for each in known if each.limit.name == name), None)
        if usage is None:
            hint = suggestion(name, (each.limit.name for each in known))
            raise BadInput(f"no {kind} {quoted(name)}.", hint or f"See `cronwise {kind} list`.")
        if usage.jobs:
            raise BadInput(
                f"the {kind} {quoted(name)} is used by {usage.jobs[0]}.",
                f"Take it off with `cronwise edit {usage.jobs[0]} --unset {kind}` first.",
            )
        if kind == LinkKind.RESOURCE and store.bookings.during(now, END_OF_TIME, name):
            raise BadInput(f"{quoted(name)} has bookings.", "See `cronwise resource bookings`.")
        (store.limits.delete_resource if kind == LinkKind.RESOURCE else store.limits.delete_group)(
            name
        )
        store.events.add(now, f"{kind}.removed", name=name, by=space.actor)
    return usage


def capacity_now(space: Workspace) -> Capacity:
    limits = space.store.limits
    capacity = Capacity(space.clock(), space.config.workers, limits.groups())
    capacity.resources = limits.resources()
    capacity.count(space.store.lanes.running())
    capacity.limit_to(space.deployment.seats(capacity.now))
    capacity.bookings = space.store.bookings.during(capacity.now, capacity.now + 1)
    return capacity


def list_resources(space: Workspace) -> list[Usage]:
    """A group token sees only the resources that its group uses, and only that group's use."""
    capacity, jobs, lanes = capacity_now(space), _users(space, LinkKind.RESOURCE), space.store.lanes
    running, queued = Counter[str](), Counter[str]()
    for counter, lengths in ((running, lanes.running()), (queued, lanes.lengths())):
        for lane, runs in lengths:
            if space.group in (None, lane.group):
                counter.update(dict.fromkeys(lane.resources, runs))
    booked = (each.resource for each in space.store.bookings.during(capacity.now, END_OF_TIME))
    names = sorted(jobs if space.group else {*capacity.resources, *jobs, *booked})
    return [Usage(capacity.resource(n), running[n], queued[n], jobs[n]) for n in names]


def unused_resources(space: Workspace, names: list[str]) -> list[Problem]:
    """A warning for each resource that no job uses, since a mistyped name would look free."""
    used = _users(space, LinkKind.RESOURCE)
    unused = sorted({*names} - {*used})
    return [
        Problem(f"no job uses a resource {quoted(name)}.", suggestion(name, used))
        for name in unused
    ]


def list_groups(space: Workspace) -> list[Usage]:
    capacity, jobs, queued = capacity_now(space), _users(space, LinkKind.GROUP), Counter[str]()
    for lane, runs in space.store.lanes.lengths():
        queued[lane.group] += runs
    names = sorted({*capacity.groups, *jobs})
    names += [DEFAULT_GROUP] if names and DEFAULT_GROUP not in names else []
    return [Usage(capacity.group(n), capacity.busy[n], queued[n], jobs[n]) for n in names]


def _users(space: Workspace, link_kind: str) -> dict[str, list[str]]:
    users, redaction = defaultdict(list), Redaction(space)
    for link in space.store.links.all([link_kind]):
        if redaction.has(link.job):
            users[link.target].append(link.job)
    return users
