"""The account that a job runs as, and the environment that it starts from."""

import os
from typing import Any, NamedTuple

from cronwise.core.text import to_bytes
from cronwise.host.accounts import CRON_PATH, find_account, own_home, own_name, why_not_as
from cronwise.runner.orders import Start


class WrongAccount(Exception):
    """A job never runs as anyone but the account that it names."""


class Identity(NamedTuple):
    name: str
    environment: dict[bytes, bytes]
    switch: dict[str, Any]  # Arguments for `Popen`. Empty where the account is our own.


def identity_for(order: Start, inherited: dict[bytes, bytes]) -> Identity:
    name, home, switch = own_name(), None, {}
    if order.user is not None:
        problem, account = why_not_as(order.user), find_account(order.user)
        if problem or account is None:
            raise WrongAccount(problem)
        name, home = account.pw_name, account.pw_dir
        if account.pw_uid != os.geteuid():
            groups = os.getgrouplist(name, account.pw_gid)
            switch = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": groups}

    variables = order.env
    if order.base_env == "cron":
        inherited = {}
        variables = {"SHELL": order.argv[0], "PATH": CRON_PATH} | variables
    if order.base_env == "cron" or order.user is not None:
        # As under cron, a job may choose another HOME, but not another name.
        variables = {"HOME": home or own_home()} | variables | {"LOGNAME": name, "USER": name}
    encoded = {to_bytes(key): to_bytes(value) for key, value in variables.items()}
    return Identity(name, inherited | encoded, switch)
