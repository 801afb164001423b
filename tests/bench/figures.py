"""One line of the benchmark's report."""

import math
from statistics import median
from typing import NamedTuple


class Figure(NamedTuple):
    label: str
    value: float
    unit: str = ""
    most: float | None = None
    least: float | None = None
    spread: tuple[float, float] | None = None  # The least and the most of its samples.

    @property
    def missed(self):
        too_high = self.most is not None and self.value > self.most
        return too_high or (self.least is not None and self.value < self.least)

    def __str__(self):
        digits = 0 if self.value >= 100 or not self.unit else 1 if self.value >= 10 else 2
        line = f"  {self.label:<46}{self.value:>8,.{digits}f} {self.unit:<7}"
        if self.spread:
            line += "({1:,.{0}f} to {2:,.{0}f}) ".format(digits, *self.spread)
        for words, bound in (("at most", self.most), ("at least", self.least)):
            if bound is not None:
                line += f"{'MISSED' if self.missed else 'met'}: {words} {bound:,g}"
        return line.rstrip()


def ratio(to_what, value, yardstick, **target):
    return Figure(f"  against {to_what}", value / yardstick, "x", **target)


def of_rounds(label, samples, unit, **target):
    return Figure(label, median(samples), unit, spread=(min(samples), max(samples)), **target)


def paired_ratio(to_what, samples, yardsticks, **target):
    """Each round against its own yardstick, since the machine's speed drifts."""
    ratios = [ours / theirs for ours, theirs in zip(samples, yardsticks, strict=True)]
    return of_rounds(f"  against {to_what}", ratios, "x", **target)


def pooled(label, rounds, percent):
    """A percentile of the milliseconds of all rounds. Its spread is that of each round's own."""
    each = [percentile(samples, percent) for samples in rounds]
    value = percentile([sample for samples in rounds for sample in samples], percent)
    return Figure(label, value, "ms", spread=(min(each), max(each)))


def pooled_ratio(to_what, rounds, yardsticks, percent, **target):
    ours, theirs = (pooled("", each, percent).value for each in (rounds, yardsticks))
    own = ([percentile(samples, percent) for samples in each] for each in (rounds, yardsticks))
    return paired_ratio(to_what, *own, **target)._replace(value=ours / theirs)


def percentile(samples, percent):
    """By nearest rank, so with under 100 samples the 99th is the worst."""
    return sorted(samples)[math.ceil(len(samples) * percent / 100) - 1]
