"""The text of the settings reference, which cronwise(5) includes."""

from cronwise.cli.manual.document import Block, Example, Heading, Terms
from cronwise.core.options.option import Option
from cronwise.host.config import SETTINGS

_FILE: list[Block] = [
    Heading("The settings file"),
    """cronwise reads its settings from `~/.config/cronwise/config.toml`, or from
    `$CRONWISE_HOME/config.toml` if that variable is set. The file is optional, and so is every key
    in it. An unknown key is an error. For example:""",
    Example(
        ["workers = 4", 'grace = "2m"', 'max_log_size = "50 MB"', 'notify = ["ntfy://my-topic"]'],
        "toml",
    ),
    Heading("Reloading the settings"),
    """The daemon reads the file when it starts, and again when it receives HUP. Under systemd, run
    `systemctl --user reload cronwise`. Otherwise run `kill -HUP PID`, with the process id that
    `cronwise status` shows. If the file has an error, the daemon logs it and keeps its current
    settings.""",
    """Commands and the web server read the file each time they need it. A cluster's worker reads it
    only when it starts, so restart the worker after a change. The `--workers` option of `daemon`
    and `worker` overrides the file.""",
]

_VALUES = """N is a whole number. A DURATION is a string such as `"90s"` or `"1h30m"`, or a number
    of seconds. A SIZE is a string such as `"10 MB"` or `"1 GiB"`. A LINE is a shell command line. A
    setting that shows no default is off until you set it."""

_ENVIRONMENT = [
    ("CRONWISE_HOME", "Keeps the database, the logs, the locks and `config.toml` in this folder."),
    (
        "CRONWISE_DATABASE",
        "A `postgresql://` URL. Every command then uses that cluster, not the local database.",
    ),
    (
        "XDG_CONFIG_HOME",
        """The parent of the folder `cronwise` that holds `config.toml`, unless `CRONWISE_HOME` is
        set. The systemd units also go under it. Default: `~/.config`.""",
    ),
    (
        "XDG_DATA_HOME",
        """The parent of the folder `cronwise` that holds the database, unless `CRONWISE_HOME` is
        set. Default: `~/.local/share`.""",
    ),
    (
        "XDG_STATE_HOME",
        """The parent of the folder `cronwise` that holds the logs, locks and journals, unless
        `CRONWISE_HOME` is set. Default: `~/.local/state`.""",
    ),
    ("TZ", "Overrides the system's time zone."),
    ("VISUAL, EDITOR", "The editor that `cronwise crontab -e` opens. Default: `vi`."),
    (
        "FORWARDED_ALLOW_IPS",
        "The proxies whose `X-Forwarded-Proto` header the web server trusts. Default: loopback.",
    ),
    ("PAGER", "Shows the long output of `cronwise logs` on a terminal. Default: `less`."),
    ("NO_COLOR", "If it is set, output has no colour."),
    ("CRONWISE_DEBUG", "If it is set, an unexpected error shows its traceback."),
]


def settings_manual() -> list[Block]:
    return [
        *_FILE,
        Heading("All settings"),
        _VALUES,
        Terms([_row(setting) for setting in SETTINGS.values()], "Setting"),
        Heading("Environment variables"),
        "These variables configure cronwise itself.",
        Terms(_ENVIRONMENT, "Variable"),
    ]


def _row(setting: Option) -> tuple[str, str]:
    value = f"[{setting.kind.metavar}, ...]" if setting.repeatable else setting.kind.metavar
    default = f" Default: `{setting.kind.to_text(setting.default)}`." if setting.default else ""
    return f"{setting.name} = {value}", setting.help + default
