"""What an alert says about a run that has ended."""

from cronwise.core.model.alerts import RUN_FAILURES, Alert, Kind
from cronwise.core.model.events import ending
from cronwise.core.text import printable, without_colours
from cronwise.core.time.instants import format_instant
from cronwise.engine.workspace import Workspace

_TAIL_LINES, _TAIL_SIZE = 20, 2000


def about_run(space: Workspace, alert: Alert) -> Alert:
    run = space.store.history.get(alert.run or 0)
    if run is None:
        return alert._replace(kind=Kind.FAILED)
    causes = [run.reason or ending(run.exit_code, run.signal), alert.reason]
    tail = without_colours(space.deployment.end_of_log(run, _TAIL_LINES, _TAIL_SIZE))
    return alert._replace(
        kind=run.status if run.status in RUN_FAILURES else Kind.FAILED,
        reason="; ".join(dict.fromkeys(filter(None, causes))),
        attempt=run.attempt,
        scheduled_at=format_instant(run.slot),
        exit_code=run.exit_code,
        signal=run.signal,
        duration=run.duration,
        log_tail="\n".join(printable(line.expandtabs()) for line in tail.split("\n")),
    )
