"""Showing runs as a table or as a sentence."""

from collections.abc import Sequence

from cronwise.cli.output import styles
from cronwise.cli.output.tables import Cell, print_table
from cronwise.core.model.run import Run
from cronwise.core.time.display import short_time
from cronwise.operations.insight import phrases


def print_runs(found: Sequence[Run], zone: str, now: int, with_job: bool) -> None:
    rows = [
        [
            Cell(str(run.id), "dim"),
            *([Cell(run.job, "bold")] if with_job else []),
            styles.status_word(run.status),
            Cell(short_time(run.slot, zone, now)),
            Cell(phrases.took(run, now)),
            Cell(phrases.remarks(run)),
        ]
        for run in found
    ]
    due = f"DUE ({zone.rpartition('/')[2]})"
    headings = ["RUN", *(["JOB"] if with_job else []), "STATUS", due, "TOOK", "NOTE"]
    print_table(headings, rows, shrink=["JOB", "NOTE"])


def run_summary(run: Run) -> str:
    remarks = phrases.remarks(run, with_trigger=False)
    status = styles.status_word(run.status).text
    return f"run {run.id} of {run.job} {status}{remarks and f': {remarks}'}."
