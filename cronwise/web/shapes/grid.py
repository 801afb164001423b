"""Laying out a flow's instances as the columns of a grid, with the newest on the right."""

from itertools import groupby
from typing import NamedTuple

from cronwise.core.time.instants import in_zone
from cronwise.core.time.slot_labels import slot_labels
from cronwise.core.time.zones import load_zone
from cronwise.operations.runs.instances import Instance


class Column(NamedTuple):
    instance: Instance
    label: str  # Its day, or its time if some slots share a day.


class Grid(NamedTuple):
    periods: list[tuple[str, int]]  # The months or days above the labels, each with its width.
    columns: list[Column]
    own_days: list[int]  # The days that the jobs are given, if any is not the viewer's.


def lay_out_grid(newest_first: list[Instance], zone: str, own_zone: str) -> Grid:
    instances = newest_first[::-1]
    labels = list(slot_labels([each.slot for each in instances], zone))
    periods = [(name, len(list(same))) for name, same in groupby(name for name, _ in labels)]
    pairs = zip(instances, labels, strict=True)
    columns = [Column(instance, label.strip()) for instance, (_, label) in pairs]
    days, own_days = (
        [in_zone(each.slot, load_zone(name)).day for each in instances] for name in (zone, own_zone)
    )
    return Grid(periods, columns, own_days if own_days != days else [])
