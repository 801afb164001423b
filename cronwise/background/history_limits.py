"""How much of one job's history is kept, by its own options or else by the settings."""

from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.host.config import MOST_RECENT_RUNS, RECENT_DAYS, Config, Unset


class HistoryLimits(NamedTuple):
    runs: int  # The newest runs, which stay unless they are older than `days`.
    days: int
    recent_days: int  # Runs of these last days stay too, up to `most_runs` in all.
    most_runs: int


def history_limits(config: Config, job: Job | None = None) -> HistoryLimits:
    runs = (job and job.option_if_set("keep_runs")) or config.keep_runs
    own_days = job and job.option_if_set("keep_days")
    days = own_days or config.keep_days
    if isinstance(runs, Unset):
        return HistoryLimits(runs, days, own_days or RECENT_DAYS, MOST_RECENT_RUNS)
    return HistoryLimits(runs, days, 0, runs)
