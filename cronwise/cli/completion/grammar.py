"""The commands, options and values that can be completed, in a form that suits every shell."""

import re
from typing import NamedTuple

from cronwise.cli.hints import ALIASES
from cronwise.cli.reference import GROUPS, Page, Parameter, children, summary
from cronwise.core.jobs.spec import OPTIONS
from cronwise.core.schedule.cron.parser import NICKNAMES, REBOOT

# The source of values for each metavar. Every template handles all of these sources.
_SOURCES = {
    "JOB": "jobs",
    "TAG": "tags",
    "RESOURCE": "resources",
    "GROUP": "groups",
    "ZONE": "zones",
    "DIR": "folders",
    "FILE": "files",
    "PATH": "files",
    "PROGRAM": "programs",
    "COMMAND": "programs",
}
_WORDS = {
    "EXPR": [*NICKNAMES, REBOOT],
    "OPTION": [option.flag[2:] for option in OPTIONS.values() if option.section],
}
# The rest of the line is a program and its arguments.
COMMAND_LINE = "command"

_HELP = Parameter(("-h", "--help"), "", "Show help.", "", False, False)
_VERSION = Parameter(("-V", "--version"), "", "Show the version.", "", False, False)


class Place(NamedTuple):
    """An option or an argument, and what its value can be."""

    flags: tuple[str, ...]
    metavar: str  # Empty for a switch.
    brief: str
    repeatable: bool
    source: str  # Where to look for values on each Tab, or `none`.
    words: list[str]  # Values that are known in advance.

    @property
    def offer(self) -> str:
        return " ".join([self.source, *self.words])


class Node(NamedTuple):
    name: str  # Such as `cronwise service install`.
    commands: dict[str, str]  # A group's subcommands, with their summaries.
    options: list[Place]
    arguments: list[Place]


def grammar(pages: list[Page]) -> list[Node]:
    """An alias is not offered, but what follows it is completed."""
    nodes = {page.path: _node(page) for page in pages}
    aliases = [
        nodes[path]._replace(name=f"cronwise {name}")
        for name, path in ALIASES.items()
        if path in nodes
    ]
    return [*nodes.values(), *aliases]


def _node(page: Page) -> Node:
    names = children(page.path) if page.path in GROUPS else []
    common = [_HELP] if page.path else [_HELP, _VERSION]
    places = [_place(each) for each in (*page.parameters, *common)]
    return Node(
        name=f"cronwise {page.path}".strip(),
        commands={name: summary(f"{page.path} {name}".strip()) for name in names},
        options=[place for place in places if place.flags],
        arguments=[place for place in places if not place.flags],
    )


def _place(parameter: Parameter) -> Place:
    source, words = "none", []
    # A metavar can mix words with placeholders, and have an optional part: `all|JOB[:success]`.
    for term in re.sub(r"\[.*?\]", "", parameter.metavar).split("|"):
        source = _SOURCES.get(term, source)
        words += [term] if re.fullmatch(r"[a-z][a-z0-9_-]*", term) else _WORDS.get(term, [])
    if parameter.metavar == "COMMAND" and parameter.repeatable and not parameter.flags:
        source = COMMAND_LINE
    brief = parameter.help.partition(". ")[0].rstrip(".").replace("`", "")
    return Place(parameter.flags, parameter.metavar, brief, parameter.repeatable, source, words)
