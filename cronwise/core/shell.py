"""Facts about the shell that runs a job."""

import os.path
import re
import shlex
from collections.abc import Sequence

_POSIX_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "mksh", "zsh")

_SHELL_WORDS = {
    *(".", "alias", "bg", "break", "case", "cd", "chdir", "command", "continue"),
    *("declare", "echo", "eval", "exec", "exit", "export", "false", "fg", "for"),
    *("function", "getopts", "hash", "if", "jobs", "kill", "local", "printf", "pwd"),
    *("read", "readonly", "return", "set", "shift", "shopt", "source", "test", "time"),
    *("times", "trap", "true", "type", "ulimit", "umask", "unalias", "unset", "until"),
    *("wait", "while"),
}
_QUOTED = r"""'[^']*'|"(?:[^"\\`(]|\\.)*\"|\\."""
# One program with its arguments and redirections, and nothing that could start a second one.
_SIMPLE_COMMAND = rf"""([\w./~][\w./~+-]*)(?:[ \t](?:{_QUOTED}|[<>]&\d|[^;&|()`#'"\\\n])*)?"""


def is_posix_shell(program: str) -> bool:
    return os.path.basename(program) in _POSIX_SHELLS


def shell_line(words: Sequence[str]) -> str:
    """A command line that passes exactly these words to a program."""
    line = shlex.join(words)
    # The shell's own `echo` may rewrite backslashes, and print its options.
    altered = any(re.search(r"\\|^-[neE]+$", word) for word in words[1:])
    return f"exec {line}" if altered and words[0] == "echo" else line


def without_waiting_shell(shell: str, line: str) -> str:
    """The line, changed so that a single program takes the place of the shell that starts it.

    Other shells do that by themselves, but Debian's dash stays as the parent. A TERM to the whole
    run would end it at once, and so hide the exit code of a script that takes time to clean up.
    """
    simple = os.path.basename(shell) in ("sh", "dash") and re.fullmatch(_SIMPLE_COMMAND, line)
    return f"exec {line}" if simple and not is_shell_word(simple[1]) else line


def is_shell_word(word: str) -> bool:
    """Whether the word is a builtin or keyword, which the shell does not look up on the PATH."""
    return word in _SHELL_WORDS
