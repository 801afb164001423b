"""A bar for each run's duration. Positions are percentages, so that it fits any width."""

from statistics import median_low
from typing import NamedTuple

from cronwise.core.model.run import Run

_FEWEST_COLUMNS = 20
_LEAST_HEIGHT = 2


class Bar(NamedTuple):
    run: Run
    x: float
    width: float
    height: float


class Chart(NamedTuple):
    bars: list[Bar]
    longest: int
    median: int


def duration_chart(runs: list[Run]) -> Chart | None:
    lengths = [run.duration or 0 for run in runs]
    if not lengths:
        return None
    step, longest = 100 / max(len(runs), _FEWEST_COLUMNS), max(lengths)
    bars = [
        Bar(
            run,
            round(index * step, 2),
            round(0.75 * step, 2),
            round(max(_LEAST_HEIGHT, 100 * length / (longest or 1)), 2),
        )
        for index, (run, length) in enumerate(zip(runs, lengths, strict=True))
    ]
    return Chart(bars, longest, median_low(lengths))
