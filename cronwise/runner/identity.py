"""The account that a job runs as, and the environment that it starts from."""

import json
import os
from typing import Any, NamedTuple

from cronwise.core.text import from_bytes, to_bytes
from cronwise.host.accounts import CRON_PATH, Account, own_account
from cronwise.runner.orders import Start

# The daemon's account, so that a runner never waits for a directory server to look it up.
ACCOUNT_VARIABLE = b"CRONWISE_RUNNER_ACCOUNT"


class Identity(NamedTuple):
    name: str
    environment: dict[bytes, bytes]
    # Arguments for `Popen`. They are empty for our own account, and None for another until a
    # launcher has looked it up.
    switch: dict[str, Any] | None


def take_own_account(environment: dict[bytes, bytes]) -> Account:
    given = environment.pop(ACCOUNT_VARIABLE, None)  # A daemon of an earlier release gives none.
    return Account(*json.loads(given)) if given else own_account()


def identity_for(order: Start, inherited: dict[bytes, bytes], own: Account) -> Identity:
    name, variables = order.user or own.name, order.env
    if order.base_env == "cron" or order.user is not None:
        # As under cron, a job may choose another HOME, but not another name.
        home = own.home if order.user else _home(inherited, own)
        variables = {"HOME": home} | variables | {"LOGNAME": name, "USER": name}
    if order.base_env == "cron":
        inherited, variables = {}, {"SHELL": order.argv[0], "PATH": CRON_PATH} | variables
    encoded = {to_bytes(key): to_bytes(value) for key, value in variables.items()}
    return Identity(name, inherited | encoded, {} if name == own.name else None)


def _home(environment: dict[bytes, bytes], own: Account) -> str:
    home = from_bytes(environment.get(b"HOME", b""))
    return home if os.path.isabs(home) else own.home
