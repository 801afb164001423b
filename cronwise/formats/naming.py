"""A readable name for a job that has only a command."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

_LONGEST = 40
# Steps that only prepare for the real one, and programs that only start another.
_PREPARATION = re.compile(r"cd|sleep|test|\[\[?|\.|source|export|set|unset|umask|command|if|exit")
_WRAPPER = re.compile(
    r"env|exec|nice|ionice|nohup|timeout|time|flock|sudo|chronic|run-one|setsid|then|!"
    r"|(ba|da|z|k)?sh|python[\d.]*|perl|php[\d.]*|ruby|node"
)
_BETWEEN_STEPS = re.compile(r"&&|\|\||[;|]|\s#.*")
_REDIRECTION = re.compile(r"\d*[<>]+&?\s*\S*")
_QUOTE = re.compile(r"[\"'(){}]")
_WRAPPER_ARGUMENT = re.compile(r"-|\w+=|[\d.]+[smhd]?$|.*\.lock$")
_SUBJECT = re.compile(r"\w[\w:.-]*")
_SUFFIX = re.compile(r"\.(sh|bash|py|pl|php|rb|js)$")


def suggest_name(command: str) -> str:
    """The program that does the work, and the word after it: `restic-backup`."""
    for first, *arguments in working_steps(command):
        program = first.rpartition("/")[2]
        return as_name(f"{_SUFFIX.sub('', program)}-{_subject(program, arguments)}")
    return as_name(command[:_LONGEST])


def working_steps(command: str) -> Iterator[list[str]]:
    """The program and arguments of each step that does more than prepare, without wrappers."""
    for step in _BETWEEN_STEPS.split(unicodedata.normalize("NFC", command[:1000])):
        if "<" in step or ">" in step:
            step = _REDIRECTION.sub(" ", step)
        words = _QUOTE.sub(" ", step).split()
        lock_follows = False
        for index, word in enumerate(words):
            program = word.rstrip("/").rpartition("/")[2]
            if _PREPARATION.fullmatch(word):
                break
            if lock_follows and "/" in word:
                lock_follows = False
                continue
            lock_follows |= program == "flock"
            if not _WRAPPER.fullmatch(program) and not _WRAPPER_ARGUMENT.match(word):
                yield [word.rstrip("/"), *words[index + 1 :]]
                break


def _subject(program: str, arguments: list[str]) -> str:
    if program == "run-parts" and arguments:
        return arguments[-1].rstrip("/").rpartition("/")[2]
    return arguments[0] if arguments and _SUBJECT.fullmatch(arguments[0]) else ""


@lru_cache(maxsize=1024)  # Many lines run the same program.
def as_name(text: str) -> str:
    text = unicodedata.normalize("NFC", text[:200])
    if text.isascii():
        name = re.sub(r"[^\w.]+", "-", text)
    else:
        name = re.sub("-+", "-", "".join(each if _allowed(each) else "-" for each in text))
    name = name.strip("-._")[:_LONGEST].rstrip("-._")
    return f"job-{name}".rstrip("-") if not name or name.isdecimal() else name


def _allowed(character: str) -> bool:
    return character in "._" or unicodedata.category(character).startswith(("L", "M", "Nd"))


class Namer:
    """Generates `name`, `name-2` and so on, without counting from the start each time."""

    def __init__(self, is_taken: Callable[[str], bool]) -> None:
        self._is_taken = is_taken
        self._tried: dict[str, int] = {}

    def unused(self, wanted: str) -> str:
        while True:
            self._tried[wanted] = count = self._tried.get(wanted, 0) + 1
            name = wanted if count == 1 else f"{wanted}-{count}"
            if not self._is_taken(name):
                return name
