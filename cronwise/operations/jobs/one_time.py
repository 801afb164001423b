"""A job that runs once, with a name made for it."""

import re
from collections.abc import Mapping

from cronwise.core.errors import BadInput, NameTaken
from cronwise.core.jobs.job import Job
from cronwise.core.options.kinds import TIME, Context
from cronwise.engine.workspace import Workspace
from cronwise.formats.naming import Namer, as_name, suggest_name
from cronwise.host.caller import Caller
from cronwise.operations.jobs.define import add_job


def add_one_time_job(
    space: Workspace,
    time: str,
    given: Mapping[str, object],
    caller: Caller,
    name: str | None = None,
    like: Job | None = None,
) -> Job:
    context = Context(space.clock(), space.system_zone())
    # By the time the job is stored, `now` would be in the past. The shortest delay is not.
    is_now = _read_time(time, context) == context.now
    given = {**given, **({"in": "1ms"} if is_now else {"at": time})}
    if name is not None:
        try:
            return add_job(space, name, given, caller, like=like)
        except NameTaken as error:
            raise NameTaken(error.message, "Give another --name, or none.") from None
    wanted = suggest_name(str(given["command"])) if "command" in given else None
    wanted = wanted or as_name(str(given.get("flow", like.name if like else "")))
    names = Namer(space.store.jobs.has_name)
    while True:
        try:
            return add_job(space, names.unused(wanted), given, caller, like=like, only_new=True)
        except NameTaken:
            continue  # Another command has just taken it.


def _read_time(text: str, context: Context) -> int:
    try:
        instant: int = TIME.read(text, context)
    except BadInput as error:
        if re.fullmatch(r"[\d.]+ ?[a-z]+", text):
            raise BadInput(error.message, f"For a delay, write `cronwise at in {text}`.") from None
        raise
    return instant
