"""One job as TOML, and storing what a user changed in that text."""

from dataclasses import replace

from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.jobs.diff import differences
from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.spec import INPUTS, JobSpec
from cronwise.core.options.kinds import Context
from cronwise.core.text import listed, quoted, to_bytes
from cronwise.engine.workspace import Workspace
from cronwise.formats.job_file import read_job_file, write_job_file
from cronwise.formats.parsed import Entry, no_progress
from cronwise.host.caller import Caller
from cronwise.host.toml_files import parse_toml
from cronwise.operations.files.line_matching import merge
from cronwise.operations.jobs.define import Revised, check_outside_things, revise_job


class Conflict(CronwiseError):
    """Someone else has meanwhile changed an option that this edit changes too."""

    def __init__(self, message: str, theirs: JobSpec) -> None:
        super().__init__(message)
        self.theirs = theirs


class Removed(CronwiseError):
    pass


class JobText:
    """Only what the user changed is stored, so other people's changes meanwhile stay."""

    def __init__(self, space: Workspace, job: Job, caller: Caller) -> None:
        self._space, self._job, self._caller = space, job, caller
        self._known = job.spec  # The last definition that the user has been told of.
        self.original = to_bytes(write_job_file([replace(job, state=State.ACTIVE)], [], True))

    def save(self, text: bytes) -> Revised:
        if self._space.store.jobs.get(self._job.id) is None:
            raise Removed(f"job {quoted(self._job.name)} was removed while you were editing it.")
        context = Context(self._space.clock(), self._space.system_zone(), self._caller.folder)
        shown, edited = _entry(self.original, context), _entry(text, context)
        if stray := sorted((edited.spec.env.keys() - shown.spec.env.keys()) & INPUTS.keys()):
            raise BadInput(
                f"{stray[0]} is below the heading of `env`, which makes it a variable.",
                "Move it above that heading.",
            )
        outside = {key: getattr(edited.spec, key) for key in ("user", "avoid")}
        changed = {k: v for k, v in outside.items() if v and v != getattr(shown.spec, k)}
        check_outside_things(self._space, changed, self._caller)

        def revise(job: Job, _: Context) -> JobSpec:
            merged = merge(shown.spec, job.spec, edited.spec)
            theirs = differences(self._known, job.spec)
            if both := [key for key in differences(job.spec, merged) if key in theirs]:
                values = [f"{key} to {quoted(theirs[key][1] or 'nothing')}" for key in both]
                raise Conflict(f"while you were editing, someone set {listed(values)}.", job.spec)
            return merged

        new_name = None if edited.name == shown.name else edited.name
        return revise_job(self._space, str(self._job.id), revise, new_name, self._caller)

    def overrule(self, conflict: Conflict) -> None:
        self._known = conflict.theirs


def _entry(text: bytes, context: Context) -> Entry:
    parsed = read_job_file(parse_toml(text, "the job"), context, no_progress)
    if parsed.errors:
        raise BadInput(str(parsed.errors[0]))
    if len(parsed.entries) != 1 or parsed.limits:
        raise BadInput("the text must hold one job.", "For more, use `cronwise apply`.")
    if parsed.entries[0].paused is not None:
        raise BadInput("`paused` is no option.", "Use `cronwise pause` or `resume`.")
    return parsed.entries[0]
