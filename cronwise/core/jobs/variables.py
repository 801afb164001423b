"""What the name of an environment variable tells about it."""

import re
from collections.abc import Iterable

MOST_NAMES = 200

_PASSWORD_ENDINGS = (
    *("PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "_PASS", "_PWD"),
    *(f"{kind}{key}" for kind in ("API", "ACCESS", "PRIVATE", "SECRET") for key in ("KEY", "_KEY")),
)
# These describe a terminal or a login, or a daemon has them too.
_OF_ANY_SHELL = (
    r"_.*|(CRONWISE|LC|XDG|LESS|TERM|TMUX|BASH|ZSH|VSCODE|VTE|GNOME|KDE|KONSOLE|KITTY|GTK|QT|GIO"
    r"|SYSTEMD|SUDO|HIST|MEMORY_PRESSURE|WATCHDOG|MOTD)(?![A-Z]*_?(KEY|TOKEN)).*"
    r"|PATH|HOME|USER(NAME)?|LOGNAME|SHELL|SHLVL|(OLD)?PWD|LANG(UAGE)?|TZ|MAIL|HOSTNAME|PS\d|PROMPT.*"
    r"|COLUMNS|LINES|.*COLOR.*|EDITOR|VISUAL|(MAN)?PAGER|MANPATH|WINDOWID|STY|GPG_TTY|TMPDIR"
    r"|SSH_(CLIENT|CONNECTION|TTY|AGENT_PID)|(DESKTOP_|GDM)SESSION|SESSION_MANAGER|XMODIFIERS"
    r"|INVOCATION_ID|JOURNAL_STREAM|MANAGERPID|NOTIFY_SOCKET|TRACEPARENT"
)


def looks_like_password(name: str) -> bool:
    return name.upper().endswith(_PASSWORD_ENDINGS)


def notable_names(names: Iterable[str], command: str = "") -> list[str]:
    """Those that a job might need, with the likeliest first: RESTIC_PASSWORD for `restic`."""
    words = set(re.findall(r"\w+", command.upper()))

    def rank(name: str) -> tuple[bool, bool, str]:
        is_named = not words.isdisjoint((name.upper(), name.upper().partition("_")[0]))
        return not is_named, not looks_like_password(name), name

    usable = (name for name in names if re.fullmatch(r"(?a)\w{1,100}", name))
    return sorted((n for n in usable if not re.fullmatch(_OF_ANY_SHELL, n)), key=rank)[:MOST_NAMES]
