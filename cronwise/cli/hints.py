"""Other names for commands, and where to send someone who guessed a command or a flag wrong."""

from cronwise.core.text import suggestion

ALIASES = {"ls": "list", "rm": "remove", "history": "runs", "disable": "pause", "enable": "resume"}

# The usual verbs of systemctl, docker, at and pueue. Spelling would lead `stop` to `top`.
_BY_MEANING = {
    "start unpause trigger exec": (
        "`cronwise run JOB` runs a job now, `resume JOB` undoes a pause, "
        "and `service install` starts the scheduler."
    ),
    "stop abort terminate": (
        "`cronwise kill JOB` stops a running job, `pause JOB` stops its schedule, "
        "and `service uninstall` stops the scheduler."
    ),
    "restart rerun": (
        "`cronwise run JOB` runs a job again, `retry RUN` repeats a failed run, "
        "and `service install` restarts the scheduler."
    ),
    "reload daemon-reload": (
        "Changes to jobs need no reload. After a change to config.toml, "
        "run `systemctl --user reload cronwise`, or send the daemon HUP."
    ),
    "rename mv": "Use `cronwise edit JOB --name NEW`.",
    "copy cp clone duplicate": "Use `cronwise add NAME --like JOB`.",
    "create new schedule every": "Use `cronwise add NAME --every 'day at 9' -- COMMAND`.",
    "once later batch enqueue queue submit": "Use `cronwise at now -- COMMAND`, or another time.",
    "update modify change set": "Use `cronwise edit JOB`.",
    "revert rollback": "Use `cronwise undo JOB`.",
    "delete del destroy atrm clean prune": "`cronwise remove JOB` deletes a job and its history.",
    "suspend hold stash mask": "Use `cronwise pause JOB`.",
    "jobs atq list-timers list-units": "Use `cronwise list`.",
    "ps watch monitor": "`cronwise top` shows what is running, and `list` shows all jobs.",
    "info inspect describe cat get": "Use `cronwise show JOB`.",
    "log output journal tail follow attach": "Use `cronwise logs JOB`, with -f to follow.",
    "grep search find": "Use `cronwise logs --grep TEXT`.",
    "failed failures errors": "Use `cronwise dead`, or `report` for the last day.",
    "reset-failed": "Use `cronwise dismiss --all`.",
    "is-active health ping": "Use `cronwise status`, or `check` in a script.",
    "summary digest": "Use `cronwise report`.",
    "parallel": "Use `cronwise resource set NAME --capacity N`, and give jobs --resource NAME.",
    "install init setup": "Use `cronwise service install`.",
    "uninstall shutdown": "Use `cronwise service uninstall`.",
    "version": "Use `cronwise --version`.",
}
_IN_SERVICE = {
    "start restart enable": "`cronwise service install` starts the service, or restarts it.",
    "stop disable remove": "`cronwise service uninstall` stops and removes the service.",
    "log logs": "Use `journalctl --user -u cronwise`.",
}
_FLAGS_BY_MEANING = {
    "--timezone --time-zone --zone": "--tz",
    "--dir --directory --folder --chdir --workdir --working-dir --working-directory": "--cwd",
    "--recurrence --rule": "--rrule",
    "--interval --period": "--every",
    "--schedule": "--cron",
}


def flags_meant(word: str, known: list[str]) -> list[str]:
    """Which of a command's flags goes by this name in other programs."""
    meant = (flag for words, flag in _FLAGS_BY_MEANING.items() if word in words.split())
    return [flag for flag in meant if flag in known]


def command_hint(group: str, word: str, known: list[str]) -> str | None:
    hints = {"": _BY_MEANING, "service": _IN_SERVICE}.get(group, {})
    by_meaning = (hint for words, hint in hints.items() if word.lower() in words.split())
    return next(by_meaning, None) or suggestion(word, known)
