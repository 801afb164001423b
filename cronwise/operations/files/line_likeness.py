"""What stays the same when a crontab line is deployed again or edited, as keys to compare."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from itertools import islice, pairwise

from cronwise.core.jobs.spec import JobSpec
from cronwise.formats.cron_lines import WHENEVER_MARK
from cronwise.formats.naming import working_steps

_ANY = "\0"  # No command holds it.
_LONGEST = 4000  # Longer commands must match exactly.
_MOST_VERSIONS = 6
_RELEASE = re.compile(r"/(?:(?:releases?|revisions|versions|builds)/[\w.+-]*\d[\w.+-]*|current\b)")
_VERSION = re.compile(
    r"""(?<![^\W_]) (?: (?=[a-f]{0,63}\d)[0-9a-f]{7,64} | (?<=/nix/store/)\w{32}
                      | (?:v|r|release|build)?\d++(?:[._T-]\d++)*(?:Z|-?(?:rc|beta|alpha)\.?\d*)?
                    ) (?![^\W_])
      | (?<=[a-z])\d++(?:\.\d++)+  # python3.12
    """,
    re.VERBOSE,
)
# The comments by which Ansible, Puppet, Chef and Salt know their own lines.
_GIVEN_NAME = re.compile(r"(?:Ansible|Puppet Name|Chef Name|SALT_CRON_IDENTIFIER): ?(?!None$)(.+)")
_LAST_COMMENT = re.compile(r"""\s#([^'"#]*)$""")
_REDIRECTION = re.compile(r"(?<!\d)\d*+&?>++&?\s*+[^\s'\"]*")
_WORD = re.compile(r"""[^\s'"]+""")
_FOLDER = re.compile(r"\bcd\s+(\S+)")
# Programs whose argument is the real task.
_LAUNCHER = re.compile(
    r"""(?<![^\s'"]) (?:[^\s'"]*/)? (?:
        bundle\ exec | rake | rails | runner(?:\ -e\ \w+)? | artisan | console | manage\.py
      | django-admin | make | (?:npm|yarn|pnpm|poetry|pipenv|uv)\ run
      | (?:ssh|(?:docker|podman)(?:[ -]compose)?\ (?:exec|run))(?:\ -\S+)*\ \S+
    )(?=\s)""",
    re.VERBOSE,
)


class Likeness:
    """One line, of the file or as a job remembers it. Each key is worked out when it is needed."""

    def __init__(self, spec: JobSpec, heading: str | None = None) -> None:
        self.spec, self._heading = spec, heading or spec.description or ""
        command = spec.command.strip()
        self.command = command if len(command) <= _LONGEST else ""
        self.schedule = spec.cron, spec.every

    @cached_property
    def heading(self) -> str:
        """The comment that the line is under, perhaps together with other lines."""
        return _VERSION.sub(_ANY, self._heading.partition(" at: ")[0])

    @cached_property
    def label(self) -> str:
        """The comment that is about this line alone: the one above it, or else at its end."""
        above = self.spec.description or ""
        if named := _GIVEN_NAME.search(above):
            return named[0]
        if above and not WHENEVER_MARK.search(above):
            return above
        return last[1].strip() if (last := _LAST_COMMENT.search(self.command)) else ""

    @cached_property
    def _code(self) -> str:
        return _LAST_COMMENT.sub("", self.command).rstrip()

    @cached_property
    def _steps(self) -> list[list[str]]:
        return list(working_steps(_LAUNCHER.sub(" ", self._code).replace("[", " [")))

    @cached_property
    def programs(self) -> list[str]:
        return [_VERSION.sub(_ANY, os.path.basename(step[0])) for step in self._steps]

    @cached_property
    def options(self) -> set[str]:
        words = _WORD.findall(self._code)
        return {word.partition("=")[0] for word in words if word.startswith("-")}

    def given_name(self) -> list[Hashable]:
        return [self.label] if _GIVEN_NAME.match(self.label) else []

    def without_release(self) -> list[Hashable]:
        shape, count = _RELEASE.subn(_ANY, self.command)
        return [shape] if count else []

    @cached_property
    def _without_each_version(self) -> list[Hashable]:
        """A version may be in several paths, but an equal number outside a path is another one."""
        places = defaultdict(list)
        for word in _WORD.finditer(self._code):
            for found in _VERSION.finditer(self._code, *word.span()):
                places[found[0], "/" in word[0]].append(found.span())
        return [self._without(spans) for spans in islice(places.values(), _MOST_VERSIONS)]

    def _without(self, spans: list[tuple[int, int]]) -> str:
        around = pairwise([(0, 0), *spans, (len(self._code), 0)])
        return _ANY.join(self._code[start:end] for (_, start), (end, _) in around)

    def without_one_version(self) -> list[Hashable]:
        return self._without_each_version

    @cached_property
    def _operands(self) -> list[Hashable]:
        code = _VERSION.sub(_ANY, _RELEASE.sub(_ANY, _REDIRECTION.sub(" ", self._code)))
        words = [
            word.partition("=")[2] if word.startswith("-") else word for word in _WORD.findall(code)
        ]
        kept = tuple(word for word in words if word not in ("", _ANY))
        return [kept] if kept else []

    def operands(self) -> list[Hashable]:
        """The words that are not options, numbers or redirections, without versions in them."""
        return self._operands

    @cached_property
    def _task(self) -> list[Hashable]:
        if not self._steps:
            return []
        first = next(iter(self._steps[0][1:]), "")
        subject = _VERSION.sub(_ANY, first) if re.match(r"[\w/.~$][^=]*$", first) else ""
        folders = _FOLDER.findall(_VERSION.sub(_ANY, _RELEASE.sub(_ANY, self._code)))
        return [(*folders, *self.programs, subject)]

    def task(self) -> list[Hashable]:
        """The folder, the programs, and the first argument unless that is an option."""
        return self._task

    def own_comment(self) -> list[Hashable]:
        return [self.label] if self.label else []


def runs_the_same_programs(old: Likeness, new: Likeness) -> bool:
    """A step may have been added or removed, such as a ping at the end."""
    shorter, longer = sorted((old.programs, new.programs), key=len)
    return bool(shorter) and longer[: len(shorter)] == shorter


def runs_a_similar_program(old: Likeness, new: Likeness) -> bool:
    """As when `backup.sh` becomes `backup-db.py`."""
    before, after = (
        {word for name in line.programs for word in re.findall(r"[^\W\d_]{3,}", name)}
        for line in (old, new)
    )
    return bool(before & after) or runs_the_same_programs(old, new)
