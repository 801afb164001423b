"""The generated files that are kept in the repository. `make generated` runs this module."""

from pathlib import Path

from cronwise.cli.app import load
from cronwise.cli.commands.completion import script
from cronwise.cli.completion.grammar import grammar
from cronwise.cli.manual import formats
from cronwise.cli.manual.commands import command_manual
from cronwise.cli.manual.document import Heading
from cronwise.cli.manual.markdown import markdown_page
from cronwise.cli.manual.roff import man_page
from cronwise.cli.manual.settings import settings_manual
from cronwise.cli.reference import all_pages


def generated_files() -> dict[str, str]:
    """The text of each file, by its path in the repository."""
    pages = all_pages(load)
    nodes, commands, summary = grammar(pages), command_manual(pages), pages[0].summary
    see_also = Heading("See also")
    return {
        "completions/cronwise.bash": script("bash", nodes),
        "completions/_cronwise": script("zsh", nodes),
        "completions/cronwise.fish": script("fish", nodes),
        "man/cronwise.1": man_page(
            1, summary[0].lower() + summary[1:], [*commands, see_also, "`cronwise`(5)"]
        ),
        "man/cronwise.5": man_page(
            5, formats.SUMMARY, [*formats.format_manual(), see_also, "`cronwise`(1), `crontab`(5)"]
        ),
        "docs/reference/commands.md": markdown_page("Commands", commands),
        "docs/reference/settings.md": markdown_page("Settings", settings_manual()),
    }


if __name__ == "__main__":
    for name, text in generated_files().items():
        Path(name).write_text(text, encoding="utf-8")
