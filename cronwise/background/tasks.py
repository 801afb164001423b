"""Recording the end of a task: a check of `--when`, an alert's delivery or a calendar's poll."""

from cronwise.core.model.events import ending
from cronwise.core.model.task import OrderId, Task, TaskFailure, TaskKind
from cronwise.core.text import printable
from cronwise.engine.waits import condition_checked
from cronwise.engine.workspace import Workspace
from cronwise.host import processes
from cronwise.runner.journal import JournalReader
from cronwise.runner.logs import delete_logs, last_lines


def end_task(space: Workspace, task: Task, failure: TaskFailure | None, now: int) -> None:
    # Alerts and calendars are imported here, since most commands never meet such a task.
    match task.kind:
        case TaskKind.CONDITION:
            condition_checked(space.store, task.subject_id, failure, now)
        case TaskKind.DELIVERY:
            from cronwise.alerts.outbox import delivery_tried

            delivery_tried(space, task.subject_id, failure, now)
        case TaskKind.POLL:
            from cronwise.calendars.polling import poll_ended

            poll_ended(space, task.subject_id, str(failure) if failure else None, now)
    space.store.tasks.delete(task)
    delete_logs(space.home.task_logs, [task.id])


def task_failure(
    space: Workspace, task_id: OrderId, journal: JournalReader | None
) -> TaskFailure | None:
    """Call once the task has ended, or its runner can no longer finish it."""
    ended = journal.ended.get(task_id) if journal else None
    if ended is None:
        if journal and journal.this_boot and (spawned := journal.spawned.get(task_id)):
            processes.kill(processes.session_members(spawned.pid, spawned.start_time))
        return TaskFailure("it was cut off")
    if ended.stopped or ended.error:
        return TaskFailure(ended.error or "it took too long")
    if ended.exit_code == 0:
        return None
    last_line = printable(last_lines(space.home.task_logs, task_id, lines=1, size=300))
    return TaskFailure(ending(ended.exit_code, ended.signal), last_line)
