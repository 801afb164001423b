"""Showing how far a long import has got."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from cronwise.formats.parsed import Item, Progress, no_progress

_FEWEST_ITEMS = 2000  # Fewer take no longer than loading rich does.


@contextmanager
def progress_bar(items: int) -> Iterator[Progress]:
    """One line on a terminal's standard error, which names each step and is gone at the end."""
    if items < _FEWEST_ITEMS or not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn("line"),
        progress.TextColumn("{task.description:9}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=5,
        redirect_stdout=False,
    )

    def show(items: Sequence[Item], label: str) -> Iterable[Item]:
        for earlier in bar.task_ids:
            bar.remove_task(earlier)
        task = bar.add_task(label, total=len(items) or None)
        return bar.track(items, task_id=task) if items else items

    with bar:
        yield show
