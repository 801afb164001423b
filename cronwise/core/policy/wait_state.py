"""What a queued run waits for."""

from cronwise.core.model.run import Run, Status
from cronwise.core.policy.lanes import decode_lane


def waits_for(run: Run) -> str | None:
    if run.status != Status.QUEUED:
        return None
    if run.held or run.waits_for:
        return "earlier_run" if run.held else run.waits_for
    return "resource" if decode_lane(run.lane or "").resources else "worker"
