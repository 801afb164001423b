"""What came of a task: a try of `--when`, the delivery of an alert, or a calendar's poll."""

from cronwise.core.model.events import ending
from cronwise.core.text import printable
from cronwise.engine.waits import condition_tried
from cronwise.engine.workspace import Workspace
from cronwise.host import processes
from cronwise.runner.journal import JournalReader
from cronwise.runner.logs import delete_logs, last_lines
from cronwise.store.tasks import Task


def settle_task(space: Workspace, task: Task, journal: JournalReader | None, now: int) -> None:
    """Call in a transaction, once it has ended or its runner can no longer see it through."""
    end_task(space, task, _trouble(space, task.id, journal), now)


def end_task(space: Workspace, task: Task, trouble: str | None, now: int) -> None:
    if task.run_id is not None:
        condition_tried(space.store, task.run_id, trouble, now)
    # Imported here, since most commands never meet such a task and should start quickly.
    if task.alert_id is not None:
        from cronwise.alerts.outbox import delivery_tried

        delivery_tried(space, task.alert_id, trouble, now)
    if task.calendar_id is not None:
        from cronwise.calendars.polling import poll_ended

        poll_ended(space, task.calendar_id, trouble, now)
    space.store.tasks.delete(task)
    delete_logs(space.home.task_logs, [task.id])


def _trouble(space: Workspace, number: int, journal: JournalReader | None) -> str | None:
    ended = journal.ended.get(number) if journal else None
    if ended is None:
        if journal and journal.this_boot and (spawned := journal.spawned.get(number)):
            processes.kill(processes.session_members(spawned.pid, spawned.start_time))
        return "it was cut off"
    if ended.stopped or ended.error:
        return ended.error or "it took too long"
    if ended.exit_code == 0:
        return None
    last_words = printable(last_lines(space.home.task_logs, number, lines=1, size=300))
    return ending(ended.exit_code, ended.signal) + (last_words and f", {last_words}")
