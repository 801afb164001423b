"""The priority that a run starts out with, as an index into PRIORITIES."""

from cronwise.core.jobs.spec import INHERIT, PRIORITIES, JobSpec
from cronwise.core.model.origin import Origin

DEFAULT_PRIORITY = PRIORITIES.index(JobSpec.priority)


def priority_of(spec: JobSpec, origin: Origin, inherited: int | None = None) -> int:
    if origin.backfill_id is not None:
        return 0
    if spec.priority == INHERIT:
        return DEFAULT_PRIORITY if inherited is None else inherited
    return PRIORITIES.index(spec.priority)
