"""The operations of crontab(1): storing one text for each account, and the jobs that it defines."""

import os

from cronwise.core.errors import CronwiseError
from cronwise.core.text import quoted
from cronwise.engine.workspace import Workspace
from cronwise.formats.parsed import Parsed
from cronwise.host.accounts import find_account, own_name
from cronwise.operations.files.importing import read_lines
from cronwise.operations.files.inputs import Input
from cronwise.operations.files.reconcile import INSTALLED, Report
from cronwise.operations.files.storing import ImportOptions, Kind, Source, store_sources


class NoCrontab(CronwiseError):
    """The message must stay the same as crontab(1)'s, because scripts look for it."""

    def __init__(self, owner: str) -> None:
        super().__init__(f"no crontab for {owner}")


def owner_of(user: str | None) -> str:
    if user is None or user == own_name():
        return own_name()
    if os.geteuid() != 0:
        raise CronwiseError("must be privileged to use -u")
    if find_account(user) is None:
        raise CronwiseError(f"user {quoted(user)} unknown")
    return user


def installed_text(space: Workspace, owner: str) -> bytes:
    text = space.store.crontabs.get(owner)
    if text is None:
        raise NoCrontab(owner)
    return text


def text_to_edit(space: Workspace, owner: str) -> bytes:
    """The installed text, or an empty one if the account has no crontab."""
    return space.store.crontabs.get(owner) or b""


def check_crontab(space: Workspace, owner: str, file: Input) -> Parsed:
    user = {} if owner == own_name() else {"user": owner}
    return read_lines(space, file, "user", {"base_env": "cron"} | user)


def install_crontab(
    space: Workspace, owner: str, file: Input, edited_from: bytes | None = None
) -> Report:
    def keep_text() -> None:
        if edited_from not in (None, text_to_edit(space, owner)):
            raise CronwiseError("the crontab was changed by someone else while you edited it.")
        space.store.crontabs.put(owner, file.data)

    source = Source(INSTALLED + owner, Kind.CRONTAB, check_crontab(space, owner, file))
    return store_sources(space, [source], ImportOptions(prune=True), keep_text)[0]


def remove_crontab(space: Workspace, owner: str) -> None:
    """Its jobs are cancelled, so their history stays."""

    def drop_text() -> None:
        installed_text(space, owner)
        space.store.crontabs.put(owner, None)

    source = Source(INSTALLED + owner, Kind.CRONTAB, Parsed())
    store_sources(space, [source], ImportOptions(prune=True), drop_text)
