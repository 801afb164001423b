"""Turning `ExecStart=` and its kin into a shell line that gives each program the same arguments."""

import os
import re
import shlex
import shutil
import signal
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.shell import is_shell_word
from cronwise.core.text import quoted
from cronwise.formats.systemd.manager import Manager
from cronwise.formats.systemd.specifiers import expand_specifiers
from cronwise.formats.systemd.unit import Setting, Unit
from cronwise.formats.systemd.values import Word, split_words
from cronwise.host.unit_environment import VARIABLE_NAME

SEARCH_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Only systemd can give these a value.
_OWN_VARIABLES = ("MAINPID", "INVOCATION_ID", "SERVICE_RESULT", "EXIT_CODE", "EXIT_STATUS")


class Command(NamedTuple):
    line: str
    may_fail: bool = False
    good_codes: tuple[int, ...] = ()  # Besides 0.


def tool(name: str) -> str:
    """A program that the line itself needs, whatever PATH the unit sets."""
    return shutil.which(name, path=SEARCH_PATH) or name


def shell_line(preparations: list[str], commands: list[Command], splits_variables: bool) -> str:
    """The first failure ends the line, with that command's exit code."""
    steps = ["set -f"] * splits_variables + preparations + [_step(each) for each in commands]
    if len(steps) > 1 and steps[-1] == commands[-1].line:
        steps[-1] = f"exec {steps[-1]}"  # So that it is the program that gets a TERM.
    return " && ".join(steps)


def _step(command: Command) -> str:
    if command.may_fail:
        return f"{{ {command.line} || true; }}"
    if codes := "|".join(map(str, command.good_codes)):
        check = f"set -- $?; case $1 in {codes}) ;; *) exit $1;; esac"
        return f"{{ {command.line} || {{ {check}; }}; }}"
    return command.line


def exit_codes(value: str) -> Iterator[int]:
    """Of `SuccessExitStatus=`. The shell reports a signal as 128 plus its number."""
    for word in value.split():
        if re.fullmatch("[0-9]{1,3}", word) and int(word) < 256:
            yield int(word)
        elif word in ("SUCCESS", "FAILURE") or hasattr(os, f"EX_{word}"):
            yield getattr(os, f"EX_{word}", int(word == "FAILURE"))
        elif number := signal.Signals.__members__.get("SIG" + word.removeprefix("SIG")):
            yield 128 + number
        else:
            raise BadInput(f"{quoted(word)} is not an exit code.", "Write it as a number.")


@dataclass
class CommandReader:
    unit: Unit
    manager: Manager
    drops_privileges: bool
    variables: Mapping[str, str]  # As they are now.
    has_env_files: bool
    splits_variables: bool = False

    def commands(self, key: str) -> list[Command]:
        found = []
        for setting in self.unit.every(key):
            with self.unit.reading(setting):
                words = groupby(split_words(setting.value), lambda word: word.as_written == ";")
                found += [self._command([*each], setting) for is_end, each in words if not is_end]
        return found

    def _command(self, words: list[Word], setting: Setting) -> Command:
        first = words[0].text.lstrip("@-:+!|")
        prefixes = words[0].text.removesuffix(first)
        if not first or "|" in prefixes or any(prefixes.count(each) > 1 for each in "@-:+"):
            raise BadInput(f"{quoted(words[0].text)} is not a program with the prefixes @-:+!.")
        if self.drops_privileges and ("+" in prefixes or prefixes.count("!") == 1):
            raise BadInput(
                "its prefix + or ! runs it as root, but a job runs as one account throughout.",
                "Make that step a job of root's, and have this one follow it with --after.",
            )
        program = self._program(expand_specifiers(first, self.unit, self.manager), setting)
        arguments = []
        for word in words[1:]:
            text = ";" if word.as_written == r"\;" else word.text
            text = expand_specifiers(text, self.unit, self.manager)
            arguments += [shlex.quote(text)] if ":" in prefixes else self._argument(text, setting)
            if word.as_written in ("|", "||", "&&", "&", ">", ">>", "<", "2>&1", "#"):
                self.unit.warn(setting, f"passes {word.text} on as an argument, as systemd does.")
        if "@" in prefixes:
            if not arguments:
                raise BadInput("after the prefix @, the program needs a name to run under.")
            program = f"""{tool("bash")} -c 'exec -a "$0" "$@"' {arguments.pop(0)} {program}"""
        return Command(" ".join([program, *arguments]), "-" in prefixes)

    def _program(self, name: str, setting: Setting) -> str:
        if name.startswith(("$", "-")) or ("/" in name and not name.startswith("/")):
            raise BadInput(f"{quoted(name)} is neither an absolute path nor a program's name.")
        if not name or not name.isprintable() or re.search("""['"\\\\]""", name):
            raise BadInput(f"the program {quoted(name)} has a quote or an invisible character.")
        # A full path, since systemd ignores the unit's PATH, and has no builtins such as `echo`.
        if found := shutil.which(name, path=SEARCH_PATH):
            return shlex.quote(found)
        if "/" in name:
            self.unit.warn(setting, f"runs {quoted(name)}, which is not a program on this machine.")
            return shlex.quote(name)
        if is_shell_word(name) or "=" in name:
            raise BadInput(f"{quoted(name)} is not a program.", "Run it through `sh -c`.")
        self.unit.warn(setting, f"runs {quoted(name)}, which must be on the job's PATH.")
        return f"'{name}'"  # In quotes, it cannot be one of the shell's keywords.

    def _argument(self, word: str, setting: Setting) -> list[str]:
        """Variables are left to the shell, since an env file is read only when a run starts."""
        if re.match(r"\$(?![{$])", word):
            return self._split_variable(word[1:], setting)
        parts, literal = [], ""
        for index, piece in enumerate(re.split(r"(\$\$|\$\{[^}:]*[}:]?)", word)):
            if index % 2 and piece.endswith("}"):
                if self._is_variable(piece[2:-1], setting):
                    parts += [shlex.quote(literal)] * bool(literal) + [f'"{piece}"']
                    literal = ""
            else:
                literal += "$" if piece == "$$" else piece
        return ["".join(parts + [shlex.quote(literal)] * bool(literal or not parts))]

    def _split_variable(self, name: str, setting: Setting) -> list[str]:
        if not self._is_variable(name, setting):
            return []
        # systemd honours quotes in the value as it splits it, which a shell does not.
        if re.search(r"""['"\\]""", value := self.variables.get(name, "")):
            if self.has_env_files:
                raise BadInput(
                    f"the value of ${name} has quotes or backslashes, and is split into words.",
                    f"Write ${{{name}}} for one argument, or put the words in the command.",
                )
            self.unit.warn(setting, f"has the words of ${name} written out, as they hold quotes.")
            return [shlex.quote(each) for each in _words_of_value(value)]
        if self.has_env_files:
            self.unit.warn(setting, f"splits ${name} at blanks only, so keep quotes out of it.")
        self.splits_variables = True
        return [f"${name}"]

    def _is_variable(self, name: str, setting: Setting) -> bool:
        if name in _OWN_VARIABLES and name not in self.variables:
            raise BadInput(f"only systemd sets ${name}.")
        if not (is_valid := bool(VARIABLE_NAME.fullmatch(name))):
            self.unit.warn(
                setting, f"takes {quoted(name)} for a variable and drops it, as systemd does."
            )
        return is_valid


def _words_of_value(value: str) -> Iterator[str]:
    """A backslash keeps the next character, in quotes too, and the last quote may stay open."""
    part = r"""'(?:[^'\\]|\\.?)*'?|"(?:[^"\\]|\\.?)*"?|(?:[^ \t\n\r'"\\]|\\.?)+"""
    for word in re.findall(f"(?s)(?:{part})+", value):
        yield "".join(map(_without_quotes, re.findall(f"(?s){part}", word)))


def _without_quotes(part: str) -> str:
    quote = part[0] if part[0] in "'\"" else "'\""
    return re.sub(rf"(?s)\\(.?)|[{quote}]", r"\1", part)
