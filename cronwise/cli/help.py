"""The text of `--help`."""

from collections import defaultdict
from textwrap import wrap

from cronwise.cli.output import terminal
from cronwise.cli.reference import GROUPS, Page, children, section, summary
from cronwise.core.text import listed

_WIDEST = 100
_WIDEST_TERM = 24
_LONGEST_CHOICE = 40


def render_help(page: Page) -> str:
    width = max(50, min(terminal.width() or 80, _WIDEST))
    blocks = [f"{terminal.paint('Usage:', 'bold')} {page.usage}"]
    blocks += ["\n".join(wrap(text, width)) for text in (f"{page.summary}.", *page.paragraphs)]
    examples = [terminal.paint("Examples:", "bold"), *(f"  {each}" for each in page.examples)]
    blocks.append("\n".join(examples))
    sections = _sections(page)
    terms = [len(term) for rows in sections.values() for term, _ in rows]
    column = 4 + max((length for length in terms if length <= _WIDEST_TERM), default=0)
    for title, rows in sections.items():
        lines = [line for term, text in rows for line in _row(term, text, column, width)]
        blocks.append("\n".join([terminal.paint(f"{title}:", "bold"), *lines]))
    if page.path in GROUPS:
        blocks.append("Each command takes --help. `cronwise --version` prints the version.")
    return "\n\n".join(blocks)


def _sections(page: Page) -> dict[str, list[tuple[str, str]]]:
    sections = defaultdict(list)
    for name in children(page.path) if page.path in GROUPS else []:
        path = f"{page.path} {name}".strip()
        sections["Commands" if page.path else section(path)].append((name, summary(path)))
    for each in page.parameters:
        metavar, text = each.metavar, each.help
        if len(metavar) > _LONGEST_CHOICE:
            metavar, text = "WORD", f"{text} One of {listed(each.choices, 'or')}."
        term = f"{', '.join(each.flags)} {metavar}".strip()
        sections[each.section if each.flags else "Arguments"].append((term, text))
    return sections


def _row(term: str, text: str, column: int, width: int) -> list[str]:
    lines = [" " * column + line for line in wrap(text, width - column, break_on_hyphens=False)]
    head = f"  {terminal.paint(term, 'cyan')}"
    if len(term) + 4 > column or not lines:
        return [head, *lines]
    return [head + lines[0][len(term) + 2 :], *lines[1:]]
