"""`token create`, `token list` and `token revoke`."""

from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_table
from cronwise.cli.parameters import Json, workspace
from cronwise.core.model.tokens import ROLES
from cronwise.core.options import kinds
from cronwise.core.options.flow_kinds import GROUP
from cronwise.core.options.option import read_flag
from cronwise.core.time.display import short_time
from cronwise.operations.access import tokens
from cronwise.operations.access.tokens import token_to_json

Name = Annotated[str, typer.Argument(metavar="NAME", help="The name to show in events.")]

_ROLE = kinds.choice(*ROLES)


def create(
    name: Name,
    role: Annotated[str, typer.Option(metavar=_ROLE.metavar, help="What the token may do.")],
    group: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Let it see only this group's jobs.")
    ] = None,
    as_json: Json = False,
) -> None:
    """It prints only the token, which cannot be shown again. A viewer can read. An operator can
    also run, pause, kill, retry and backfill. An admin can also cancel jobs. An admin without a
    group can define jobs too, and can therefore run any command as you.

    $ cronwise token create me --role admin
    $ cronwise token create reports-team --role operator --group reports
    """
    role, group = (
        read_flag("role", _ROLE, role),
        group if group is None else read_flag("group", GROUP, group),
    )
    with workspace() as space:
        token, secret = tokens.create_token(space, name, role, group)
        warnings = list(tokens.token_warnings(space, token))
    if as_json:
        terminal.say_json(token_to_json(token) | {"token": secret})
    else:
        terminal.say(secret)
    for warning in warnings:
        terminal.warn(warning)


def list_tokens(as_json: Json = False) -> None:
    """Only a hash of each is stored, so the tokens themselves are not shown.

    $ cronwise token list
    """
    with workspace() as space:
        found, zone, now = tokens.list_tokens(space), space.system_zone(), space.clock()
    if as_json:
        terminal.say_json(list(map(token_to_json, found)))
    elif found:
        rows = [
            [
                *(Cell(token.name, "bold"), Cell(token.role), Cell(token.group or "-")),
                Cell(short_time(token.created_at, zone, now, seconds=False), "dim"),
            ]
            for token in found
        ]
        print_table(["NAME", "ROLE", "GROUP", "CREATED"], rows, shrink=["NAME", "GROUP"])
    else:
        terminal.note("No tokens. See `cronwise token create --help`.")


def revoke(name: Name, as_json: Json = False) -> None:
    """The token stops working immediately, and so do the browser logins that were made with it.

    $ cronwise token revoke reports-team
    """
    with workspace(urgent=True) as space:
        token = tokens.revoke_token(space, name)
    if as_json:
        terminal.say_json(token_to_json(token))
    else:
        terminal.say(f"Revoked {terminal.paint(token.name, 'bold')}.")
