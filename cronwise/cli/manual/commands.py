"""The text of cronwise(1) and of the command reference."""

from collections import defaultdict
from collections.abc import Iterator

from cronwise.cli.manual.document import Block, Example, Heading, Terms
from cronwise.cli.reference import GROUPS, Page, section

_DESCRIPTION: list[Block] = [
    """cronwise runs commands on cron schedules, at intervals or once. Each time at which a job
    is due is called a slot. Every slot either runs or gets a row in the history that says why it
    did not. A running job survives a restart or crash of the daemon, and its output and exit code
    are still recorded.""",
    """JOB is a job's name or id, and RUN is a run's id. Every command takes `--help`, and
    `cronwise --version` prints the version. With `--json`, a command prints only JSON on standard
    output: instants are ISO 8601 in UTC, and durations are seconds. cronwise(5) describes
    schedules, times, durations and `config.toml`.""",
]

_EXIT_STATUS = [
    ("0", "The command succeeded."),
    ("1", "The command failed."),
    ("2", "Bad input. Nothing was changed."),
    ("3", "From `status`, no daemon is running. From `service status`, the service is not active."),
]

_ENVIRONMENT = [
    ("CRONWISE_HOME", "One folder for the database, the logs, the lock and `config.toml`."),
    ("CRONWISE_DATABASE", "A `postgresql://` URL, which makes every command use that cluster."),
    (
        "XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME",
        "These move the files below, unless `CRONWISE_HOME` is set.",
    ),
    ("NO_COLOR", "If set, nothing is coloured."),
    ("CRONWISE_DEBUG", "If set, an unexpected error shows its traceback."),
]

_FILES = [
    ("~/.config/cronwise/config.toml", "The settings. This file is optional."),
    ("~/.local/share/cronwise/cronwise.db", "Jobs and their history, in SQLite."),
    ("~/.local/state/cronwise/", "The output of runs, the daemon's lock and the journals."),
    ("~/.config/systemd/user/cronwise.service", "The unit that `service install` writes."),
    ("/etc/systemd/system/cronwise.service", "The unit that `service install --system` writes."),
]


def command_manual(pages: list[Page]) -> list[Block]:
    root = pages[0]
    return [
        Heading("Synopsis"),
        Example([root.usage]),
        Heading("Description"),
        *_DESCRIPTION,
        Example(root.examples),
        *_commands([page for page in pages if page.path not in GROUPS]),
        Heading("Exit status"),
        Terms(_EXIT_STATUS),
        "`run --wait` and `retry --wait` exit with the status of their job.",
        Heading("Environment"),
        Terms(_ENVIRONMENT),
        Heading("Files"),
        Terms(_FILES),
    ]


def _commands(pages: list[Page]) -> Iterator[Block]:
    for title in dict.fromkeys(section(page.path) for page in pages):
        yield Heading(f"Commands: {title.lower()}")
        for page in pages:
            if section(page.path) == title:
                yield from _command(page)


def _command(page: Page) -> Iterator[Block]:
    yield Heading(f"cronwise {page.path}", 2)
    yield Example([page.usage])
    yield " ".join([f"{page.summary}.", *page.paragraphs[:1]])
    yield from page.paragraphs[1:]
    sections = defaultdict(list)
    for each in page.parameters:
        sections[each.section if each.flags else "Arguments"].append((each.term, each.help))
    yield from (Terms(rows, title) for title, rows in sections.items())
    if page.examples:
        yield "For example:"
        yield Example(page.examples)
