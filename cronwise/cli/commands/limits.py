"""`resource` and `group`."""

from typing import Annotated, Any

import typer

from cronwise.cli.option_flags import given_options, takes
from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_table
from cronwise.cli.parameters import Json, workspace
from cronwise.core.model.graph import LinkKind
from cronwise.core.options.flow_kinds import GROUP_OPTIONS, RESOURCE_OPTIONS
from cronwise.operations.planning import limits
from cronwise.operations.planning.limits import Usage

ResourceName = Annotated[str, typer.Argument(metavar="RESOURCE", help="Letters, digits and . _ -")]
GroupName = Annotated[str, typer.Argument(metavar="GROUP", help="Letters, digits and . _ -")]

_JOBS_SHOWN = 20


@takes(RESOURCE_OPTIONS.values())
def set_resource(name: ResourceName, *, as_json: Json = False, **options: Any) -> None:
    """Only the settings that you give are changed. A rate is a token bucket: with 10/m, ten runs
    may start together, and then one every six seconds. The capacity still applies, so raise it if
    runs should overlap.

    $ cronwise resource set db --capacity 4
    $ cronwise resource set api --capacity 10 --rate 10/m
    """
    with workspace() as space:
        _report([limits.set_resource(space, name, given_options(options))], as_json, one=True)


def list_resources(as_json: Json = False) -> None:
    """It lists the resources that were set and those that a job uses. QUEUED counts the runs that
    wait only for a resource or a worker.

    $ cronwise resource list
    """
    with workspace() as space:
        _report(limits.list_resources(space), as_json)


def remove_resource(name: ResourceName, as_json: Json = False) -> None:
    """A resource cannot be removed while a job uses it.

    $ cronwise resource remove api
    """
    _remove(LinkKind.RESOURCE, name, as_json)


@takes(GROUP_OPTIONS.values())
def set_group(name: GroupName, *, as_json: Json = False, **options: Any) -> None:
    """Only the settings that you give are changed. Groups that have runs waiting share the workers
    in proportion to their weights. Jobs without --group are in the group `default`.

    $ cronwise group set batch --workers 4
    $ cronwise group set default --weight 3
    """
    with workspace() as space:
        _report([limits.set_group(space, name, given_options(options))], as_json, one=True)


def list_groups(as_json: Json = False) -> None:
    """It lists the groups that were set and those that a job is in. `cronwise list --group` shows a
    group's jobs.

    $ cronwise group list
    """
    with workspace() as space:
        _report(limits.list_groups(space), as_json)


def remove_group(name: GroupName, as_json: Json = False) -> None:
    """A group cannot be removed while a job is in it.

    $ cronwise group remove batch
    """
    _remove(LinkKind.GROUP, name, as_json)


def _remove(kind: str, name: str, as_json: bool) -> None:
    with workspace() as space:
        usage = limits.remove_limit(space, kind, name)
    if as_json:
        terminal.say_json(usage.to_json())
    else:
        terminal.say(f"Removed the {kind} {usage.limit.name}.")


def _report(found: list[Usage], as_json: bool, one: bool = False) -> None:
    if as_json:
        terminal.say_json(found[0].to_json() if one else [each.to_json() for each in found])
    elif found:
        settings = map(str.upper, limits.settings_of(found[0].limit))
        headings = ["NAME", *settings, "RUNNING", "QUEUED", "JOBS"]
        print_table(headings, list(map(_row, found)), shrink=["NAME", "JOBS"])
    else:
        terminal.note("There are none. See --resource and --group in `cronwise add --help`.")


def _row(usage: Usage) -> list[Cell]:
    values = limits.settings_of(usage.limit).values()
    settings = [f"{each:g}" if isinstance(each, float) else str(each or "-") for each in values]
    jobs = usage.jobs[:_JOBS_SHOWN] + ["..."] * (len(usage.jobs) > _JOBS_SHOWN)
    texts = [*settings, f"{usage.running:,}", f"{usage.queued:,}", ", ".join(jobs)]
    return [Cell(usage.limit.name, "bold"), *map(Cell, texts)]
