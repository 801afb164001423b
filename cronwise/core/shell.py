"""Facts about the shell that runs a job."""

import os.path
import re
import shlex
from collections.abc import Sequence

_POSIX_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "mksh", "zsh")

_SHELL_WORDS = re.compile(
    r"\.|alias|case|cd|command|declare|echo|eval|exec|exit|export|false|for|function|if|kill"
    r"|local|printf|pwd|read|set|shopt|source|test|time|trap|true|type|ulimit|umask|unset"
    r"|until|wait|while"
)


def is_posix_shell(program: str) -> bool:
    return os.path.basename(program) in _POSIX_SHELLS


def shell_line(words: Sequence[str]) -> str:
    """A command line that passes exactly these words to a program."""
    line = shlex.join(words)
    # The shell's own `echo` may rewrite backslashes, and print its options.
    altered = any(re.search(r"\\|^-[neE]+$", word) for word in words[1:])
    return f"exec {line}" if altered and words[0] == "echo" else line


def is_shell_word(word: str) -> bool:
    """Whether the word is a builtin or keyword, which the shell does not look up on the PATH."""
    return bool(_SHELL_WORDS.fullmatch(word))
