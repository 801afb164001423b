"""A flow in the terminal: one instance as a table, or many as a grid."""

from cronwise.cli.output import flow_diagrams, styles, terminal
from cronwise.cli.output.tables import Cell, render, table_lines
from cronwise.core.jobs.job import State
from cronwise.core.model.run import Run, Status
from cronwise.core.text import counted, printable
from cronwise.core.time.display import long_time, short_time
from cronwise.core.time.durations import SECOND, rough_duration
from cronwise.core.time.instants import in_zone
from cronwise.core.time.slot_labels import slot_labels
from cronwise.core.time.zones import load_zone
from cronwise.operations.insight import phrases
from cronwise.operations.insight.graphs import FlowView, JobGraph, Node
from cronwise.operations.runs.instances import Instance

_HEADINGS = ("JOB", "STATUS", "RUN", "STARTED", "WAITED", "TOOK", "NOTE")
_WHOLE_FLOW = "(the flow)"
_HINTS = 5


def print_instances(found: JobGraph, now: int) -> None:
    """The table, and below it a line for each flow."""
    flows = {job.name: flow for flow in found.flows for job in flow.jobs}
    rows = [
        _row(text, node, flows[node.job.name], now) if node else _reference(text)
        for text, node in flow_diagrams.tree(found)
    ]
    # The names come before the notes, since those of a flow often differ only at their ends.
    lines = table_lines(_HEADINGS, rows, shrink=["JOB"], last_is_optional=True)
    terminal.say("\n".join([*lines, ""]))
    for flow in found.flows:
        if flow.instance:
            terminal.say(f"{printable(flow.jobs[0].name)}, {_summary(flow.instance, flow.zone)}")
        else:
            terminal.say(f"{printable(flow.jobs[0].name)}: no run is on record.")


def _summary(instance: Instance, zone: str) -> str:
    slot = long_time(instance.slot - instance.slot % SECOND, zone)
    hint = f" {instance.resume.advice}." if instance.resume else ""
    return f"{slot}: {render(styles.status_word(instance.status))}.{printable(hint)}"


def _reference(text: str) -> list[Cell]:
    return [Cell(text, "dim"), *[Cell("")] * (len(_HEADINGS) - 2), Cell("see below", "dim")]


def _row(text: str, node: Node, flow: FlowView, now: int) -> list[Cell]:
    job, run, is_awaited = node
    notes = [
        "broken" if job.problem() else "" if job.state == State.ACTIVE else job.state,
        phrases.remarks(run) if run and run.status != Status.SUCCEEDED else "",
        "" if job.problem() or job.spec.after else phrases.schedule_in_brief(job, flow.zone, now),
    ]
    note = Cell(", ".join(dict.fromkeys(", ".join(filter(None, notes)).split(", "))))
    if run is None:
        status = Cell("waiting" if is_awaited else "no run", "dim")
        return [Cell(text), status, *[Cell("")] * (len(_HEADINGS) - 3), note]
    waited = run.waited(now)
    times = [_start(run, flow.zone, now), rough_duration(waited) if waited else ""]
    cells = map(Cell, [*times, phrases.took(run, now)])
    return [Cell(text), styles.status_word(run.status), Cell(str(run.id), "dim"), *cells, note]


def _start(run: Run, zone: str, now: int) -> str:
    """With the day only if that is not the slot's."""
    if run.started_at is None:
        return ""
    started, slot = (in_zone(each, load_zone(zone)) for each in (run.started_at, run.slot))
    return (
        f"{started:%H:%M:%S}"
        if started.date() == slot.date()
        else short_time(run.started_at, zone, now)
    )


def print_grid(flow: FlowView, now: int) -> None:
    """The newest slot is on the right. The oldest are left out if the terminal is too narrow."""
    if not flow.recent:
        terminal.note("It has not run yet.")
        return
    names = [*(job.name for job in flow.jobs), _WHOLE_FLOW]
    labels = list(slot_labels([each.slot for each in flow.recent], flow.zone))
    width, columns = len(labels[0][1]) + 1, terminal.width()
    margin = min(max(map(len, names)), columns // 2 if columns else 10**6) + 1
    count = max(1, (columns - margin) // width) if columns else len(labels)
    instances, labels = flow.recent[:count][::-1], labels[:count][::-1]

    above, last = "", None
    for index, (period, _) in enumerate(labels):
        if period != last and len(above) <= index * width + 1:
            above, last = f"{above.ljust(index * width + 1)}{period} ", period
    for heading in (above.rstrip(), "".join(label.rjust(width) for _, label in labels)):
        terminal.say(terminal.paint(" " * margin + heading, "dim"))
    for name in names:
        marks = (_mark(each, name) for each in instances)
        line = render(Cell(name), margin) + "".join(" " * (width - 1) + render(m) for m in marks)
        terminal.say(line.rstrip())

    troubled = [each for each in flow.recent if each.resume]
    terminal.say(f"\nTimes are in {flow.zone}.")
    for each in troubled[:_HINTS][::-1]:
        terminal.say(_summary(each, flow.zone))
    if left_out := len(flow.recent[count:]):
        terminal.note(f"The terminal is too narrow for {counted(left_out, 'older slot')}.")


def _mark(instance: Instance, name: str) -> Cell:
    if name == _WHOLE_FLOW:
        return styles.mark(instance.status)
    if run := instance.runs.get(name):
        return styles.mark(run.status)
    return styles.mark(Status.QUEUED) if name in instance.awaited else Cell(" ")
