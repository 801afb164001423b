"""Recognising the commands that run a folder of scripts, and scripts that give way to systemd."""

import os
import re

from cronwise.core.jobs.spec import JobSpec

ANACRON = "/usr/sbin/anacron"

_RUN_PARTS = re.compile(r"(?<![\w-])run-parts[ \t]+([^;&|<>(){}#]*)")
_UNLESS_ANACRON = re.compile(rf"-x {ANACRON}( \])? *\|\||! -x {ANACRON}|-x {ANACRON} \] && exit")
_STARTS_ANACRON = re.compile(r"\banacron (start|-s)\b|\bstart (-q )?anacron\b")
_SYSTEMD_TEST = r"(?<!! )-[de] [\"']?/run/systemd/system/?[\"']?"
_EXITS_UNDER_SYSTEMD = re.compile(
    rf"^[^#\n]*{_SYSTEMD_TEST}[^\n|]{{0,200}}?(&&|;?\s*then)(\s*+(#|echo|:)[^\n]*+)*+\s*exit\b"
    r"|^[^#\n]*! -[de] /run/systemd/system/?[ \]]*\|\| exit\b",
    re.MULTILINE,
)


def folders_run_by(spec: JobSpec) -> list[str]:
    """The folders that the job's command gives to run-parts."""
    if "run-parts" not in spec.command:
        return []
    folders = []
    for arguments in _RUN_PARTS.findall(spec.command):
        words = [word.strip("\"'") for word in arguments.split()]
        if {"--test", "--list"}.isdisjoint(words):
            named = (re.sub(r"^(~|\$HOME|\$\{HOME\})/", "", w) for w in words if w[:1] != "-")
            folders += [os.path.normpath(os.path.join(spec.cwd or "/", word)) for word in named]
    return folders


def gives_way_to_anacron(command: str) -> bool:
    return bool(_UNLESS_ANACRON.search(command))


def starts_anacron(command: str) -> bool:
    return "anacron" in command and bool(_STARTS_ANACRON.search(command))


def as_script_job(line: JobSpec, command: str) -> JobSpec:
    """The job that runs one script as this run-parts line would."""
    nice = re.search(r"\bnice (?:-n ?(\d+) )?(?:ionice [^/]*)?\S*run-parts", line.command)
    return line.but(
        command=command,
        stdin=None,
        cwd="/" if re.search(r"\bcd / *(&&|;)", line.command) else line.cwd,
        nice=min(int(nice[1] or 10), 19) if nice else line.nice,
    )


def line_of_systemd_exit(script: str) -> int | None:
    """Where a script ends itself if systemd runs, since a timer then does its work."""
    match = _EXITS_UNDER_SYSTEMD.search(script)
    return script.count("\n", 0, match.start()) + 1 if match else None
