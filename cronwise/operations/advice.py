"""Problems that do not stop a job from being added, but would stop it from working."""

import os
import re
import shlex
import shutil
from contextlib import suppress

from cronwise.core.shell import is_posix_shell, is_shell_word
from cronwise.core.spec import OPTIONS, JobSpec
from cronwise.core.text import quoted
from cronwise.host.accounts import find_sendmail, own_name
from cronwise.host.home import Home
from cronwise.host.presence import daemon_info

_NEEDS = {
    "max_queued": ("overlap", "queue"),
    "max_running": ("overlap", "allow"),
    "catch_up_limit": ("catch_up", "all"),
}


def daemon_warning(home: Home) -> str | None:
    if daemon_info(home) is not None:
        return None
    return "no daemon is running. Start one with `cronwise service install`."


def job_warnings(spec: JobSpec) -> list[str]:
    folder = spec.cwd or "/"
    path = spec.env.get("PATH", os.environ.get("PATH", os.defpath))
    warnings = [
        f"{OPTIONS[name].flag} does nothing without {OPTIONS[policy].flag} {word}."
        for name, (policy, word) in _NEEDS.items()
        if getattr(spec, name) != OPTIONS[name].default and getattr(spec, policy) != word
    ]
    if not os.path.isdir(folder):
        warnings.append(f"the folder {quoted(folder)} does not exist, so runs will fail.")
    if spec.mail_to not in (None, spec.user or own_name()) and not find_sendmail():
        warnings.append("there is no sendmail, so its output cannot be mailed.")
    for program in (spec.shell, _first_program(spec)):
        if program and "/" in program:
            file = os.path.join(folder, os.path.expanduser(program))
            if not os.path.exists(file):
                warnings.append(f"the program {quoted(program)} was not found.")
            elif not shutil.which(file):
                warnings.append(f"the program {quoted(program)} is not executable. Try chmod +x.")
        elif program and not shutil.which(program, path=path):
            warnings.append(f"the program {quoted(program)} was not found on the job's PATH.")
    return warnings


def _first_program(spec: JobSpec) -> str | None:
    """Only where it can be told without running the shell."""
    if not is_posix_shell(spec.shell):
        return None
    words = shlex.shlex(spec.command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    with suppress(ValueError):
        for word in words:
            if word.startswith("PATH="):
                break
            if not re.match(r"\w+=", word):
                plain = re.fullmatch(r"[\w./~+ -]+", word) and not is_shell_word(word)
                return word if plain and next(words, "")[:1] != "(" else None
    return None
