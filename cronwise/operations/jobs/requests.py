"""Adding and changing a job from the values of an API request or a web form."""

from collections.abc import Mapping
from contextlib import suppress

from cronwise.core.errors import BadInput
from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.jobs.spec import INPUTS, SCHEDULE_KEYS
from cronwise.core.model.tokens import Right, Token
from cronwise.core.names import check_name
from cronwise.core.options.option import find_option
from cronwise.engine.workspace import Workspace
from cronwise.host.accounts import own_home
from cronwise.host.caller import Caller
from cronwise.operations.jobs.define import add_job, check_outside_things, edit_job
from cronwise.operations.jobs.lifecycle import resume_jobs

# A job has exactly one option from each set, so giving another replaces it.
_ONE_OF = {"a schedule": SCHEDULE_KEYS, "a command or a flow": ("command", "flow")}
_NO_NAME_YET = "new-job"


class _Rollback(Exception):
    pass


def _caller() -> Caller:
    """The server's own folder and PATH have nothing to do with the client, so they are not used."""
    return Caller(own_home(), None)


def _is_empty(value: object) -> bool:
    return value is None or value is False or value in ("", [], {})


def _by_option(values: Mapping[str, object]) -> dict[str, object]:
    return {find_option(key, INPUTS).name: value for key, value in values.items()}


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in _by_option(values).items() if not _is_empty(value)}


def check_values(space: Workspace, values: Mapping[str, object]) -> None:
    """Call this before a transaction in which a job is created or updated with these values."""
    check_outside_things(space, _given(values), _caller())


def create_job(
    space: Workspace,
    name: str,
    values: Mapping[str, object],
    replacing: bool,
    only_new: bool = False,
) -> Job:
    return add_job(space, name, _given(values), _caller(), replacing, only_new=only_new)


def ended_job_named(space: Workspace, name: str) -> Job | None:
    """The cancelled or done job that a new job of this name would replace."""
    job = space.store.jobs.named(check_name(name))
    return job if job and job.state not in LIVE else None


def require_essentials(values: Mapping[str, object]) -> None:
    for needed, keys in _ONE_OF.items():
        if (named := values.keys() & keys) and all(_is_empty(values[key]) for key in named):
            raise BadInput(f"a job needs {needed}.")


def update_job(space: Workspace, job: Job, name: str | None, values: Mapping[str, object]) -> Job:
    """Each value replaces the old one entirely, and an empty value restores the default."""
    values = _by_option(values)
    given = {k: v for k, v in values.items() if not (_is_empty(v) or INPUTS[k].is_none(v))}
    unset = [key for key in values if key not in given or INPUTS[key].repeatable]
    unset = [key for key in unset if not any(key in keys for keys in _ONE_OF.values())]
    require_essentials(dict.fromkeys(values) | given)
    if not (given or unset) and name in (None, job.name):
        return job
    return edit_job(space, str(job.id), given, unset, name, _caller(), job.revision)


def preview_job(space: Workspace, job: Job | None, name: str, values: Mapping[str, object]) -> Job:
    """The job as it would be saved. The change is made and rolled back, so the preview is exact."""
    values = {key: value for key, value in values.items() if key != "avoid"}  # Slow to read.
    check_values(space, values)
    with suppress(_Rollback), space.change():
        if job and not job.problem():
            tried = update_job(space, job, None, values)
        else:
            name = name.strip() if _is_free(space, name.strip()) else _NO_NAME_YET
            tried = create_job(space, name, {"command": ":", **values}, replacing=True)
        raise _Rollback
    return tried


def _is_free(space: Workspace, name: str) -> bool:
    try:
        return not space.store.jobs.has_name(check_name(name))
    except BadInput:
        return False


def resume_job(space: Workspace, token: Token, reference: str) -> Job:
    with space.change():
        if space.job(reference).state == State.CANCELLED:
            token.require(Right.CANCEL)
        return resume_jobs(space, [reference])[0]
