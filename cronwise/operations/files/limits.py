"""Storing the resources and groups of a job file."""

from functools import partial
from typing import Any

from cronwise.core.model.limits import Group, Resource
from cronwise.core.time.instants import END_OF_TIME
from cronwise.operations.jobs.draft import Draft
from cronwise.operations.planning.limits import changed_settings, kind_of, refuse_if_overbooked
from cronwise.store.events import event_row
from cronwise.store.store import Store


def draft_limits(
    draft: Draft, limits: list[Resource | Group], now: int
) -> dict[str, dict[str, list[Any]]]:
    """Return the old and new value of each setting that changes, by resource or group."""
    if not limits:
        return {}
    resources, groups = draft.store.limits.resources(), draft.store.limits.groups()
    report, to_save = {}, []
    for new in limits:
        old = resources.get(new.name) if isinstance(new, Resource) else groups.get(new.name)
        default = Resource(new.name) if isinstance(new, Resource) else Group(new.name)
        if changes := changed_settings(old or default, new):
            report[f"{kind_of(new)} {new.name}"] = changes
            detail = {"name": new.name, "by": draft.space.actor, "changes": changes}
            draft.other_events.append(
                event_row(now, f"{kind_of(new)}.set", None, None, None, detail)
            )
        if changes or old is None:
            to_save.append(new)
    by_name = {each.name: each for each in to_save if isinstance(each, Resource)}
    new_groups = [each for each in to_save if isinstance(each, Group)]
    draft.other_writes.append(partial(_save, draft.store, by_name, new_groups, now))
    return report


def _save(store: Store, resources: dict[str, Resource], groups: list[Group], now: int) -> None:
    for name in {booking.resource for booking in store.bookings.during(now, END_OF_TIME)}:
        if name in resources:
            refuse_if_overbooked(store, resources[name], now)
    store.limits.set_resources(resources.values())
    store.limits.set_groups(groups)
