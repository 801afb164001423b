"""The settings in `config.toml`."""

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import MOST_WORKERS
from cronwise.core.options import failure_kinds, kinds
from cronwise.core.options.option import OptionValues, as_in_file, find_option, option
from cronwise.core.text import printable
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND

_LARGEST_FILE = 2**20

# Unless `keep_runs` is set, recent runs are kept too. The cap fits a job that runs every minute.
RECENT_DAYS, MOST_RECENT_RUNS = 3, 5000


class Unset(int):
    """A default that can be told from the same value in the user's file."""


class Config(OptionValues):
    workers: int = option(kinds.number(1, MOST_WORKERS), 16, "How many jobs run at once.")
    grace: int = option(
        kinds.duration(least=100), MINUTE, "How late a slot may be and still count as on time."
    )
    ageing: int = option(
        kinds.duration(least=1),
        5 * MINUTE,
        "Waiting this long raises a run by one priority, up to high.",
    )
    max_starts_per_second: int | None = option(
        kinds.number(1, 10**6), None, "The most runs that start in a second. Others wait."
    )
    max_queue_length: int | None = option(
        kinds.number(1, 10**9), None, "While this many runs wait, new ones are recorded as skipped."
    )
    keep_runs: int = option(
        kinds.number(1, 10**9),
        Unset(200),
        "How many runs of each job are kept. Unless you set it, all runs of the last"
        f" {RECENT_DAYS} days are kept too, up to {MOST_RECENT_RUNS:,} of each job.",
    )
    keep_days: int = option(
        kinds.number(1, 36_500), 90, "Older runs are deleted, but a job's last run always stays."
    )
    keep_dead: int = option(
        kinds.number(1, 10**9),
        100,
        "How many dead letters of each job are kept in addition to those runs.",
    )
    keep_done: int = option(
        kinds.duration(least=1000),
        Unset(90 * DAY),
        "A one-time job is removed this long after it ends. Jobs from a release without this"
        " setting stay, unless you set it.",
    )
    max_log_size: int = option(
        kinds.SIZE, 10 * 1000**2, "A larger log keeps only its beginning and its end."
    )
    max_total_log_size: int = option(
        kinds.SIZE, 1000**3, "When logs use more disk than this, the oldest are deleted."
    )
    notify: list[str] = option(
        failure_kinds.TARGETS, [], "Apprise URLs for the alerts of jobs without {--notify}."
    )
    on_failure: str | None = option(
        kinds.text("LINE"), None, "The hook for jobs without {--on-failure}."
    )
    on_success: str | None = option(
        kinds.text("LINE"), None, "The hook for jobs without {--on-success}."
    )
    on_remind: str | None = option(
        kinds.text("LINE"), None, "The hook for jobs without {--on-remind}."
    )
    poll_calendars: int = option(
        kinds.duration(least=1000), 15 * MINUTE, "How often the calendars of {--avoid} are fetched."
    )
    lease: int = option(
        kinds.duration(least=1000),
        30 * SECOND,
        "A cluster's worker stops its runs after losing the database for this long.",
    )
    stall_after: int = option(
        kinds.duration(least=1000),
        15 * MINUTE,
        "A run that waits this long for a worker raises the alert stalled.",
    )
    fold_alerts: int = option(
        kinds.duration(), HOUR, "Repeats of an alert within this time are sent as one."
    )


SETTINGS = Config.OPTIONS


def load_config(path: str) -> Config:
    try:
        with open(path, "rb") as file:
            from cronwise.host.text_files import read_limited
            from cronwise.host.toml_files import parse_toml

            table = parse_toml(read_limited(file, path, _LARGEST_FILE), path)
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except OSError as error:
        raise BadInput(f"cannot read {printable(path)}: {error.strerror}.") from error

    values = {}
    for key, value in table.items():
        try:
            setting = find_option(key, SETTINGS)
            values[setting.name] = setting.read(value, kinds.Context())
        except BadInput as error:
            problem = as_in_file(error)
            raise BadInput(f"{printable(path)}: {problem.message}", problem.fix) from error
    return Config(**values)
