"""Showing what `import` finds when it is given no path."""

from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_table
from cronwise.core.text import printable
from cronwise.operations.files.discovery import Found, Survey, import_command
from cronwise.operations.files.inputs import STDIN


def show_survey(survey: Survey, account: str, as_json: bool) -> None:
    everything = survey.command_for_all()
    if as_json:
        found = [_to_json(each) for each in survey.found]
        warnings = [{"line": None, "message": each, "file": None} for each in survey.warnings]
        terminal.say_json({"found": found, "command": everything, "warnings": warnings})
        return
    for warning in survey.warnings:
        terminal.warn(warning)
    if not survey.found:
        terminal.say(f"Found nothing of {account}'s in cron, anacron or systemd's timers.")
        return
    # No column shrinks, since a command that is cut short cannot be copied.
    print_table(["FROM", "JOBS", "IMPORTED", "COMMAND"], list(map(_row, survey.found)), shrink=[])
    if left_out := [each for each in survey.found if each.left_out and not each.is_imported]:
        terminal.say()
    for each in left_out:
        name = "your crontab" if each.path == STDIN else each.path
        terminal.say(printable(f"Left out: {name}, since {each.left_out}."))
    if everything:
        terminal.say(f"\nTo import {'the rest' if left_out else 'all that is new'} at once:")
        terminal.say(f"  {printable(everything)}")
    else:
        terminal.say("\nThere is no more to import. `cronwise doctor` finds what runs twice.")


def _row(found: Found) -> list[Cell]:
    state = Cell("no")
    if found.imported_jobs:
        state = Cell("yes", "green") if found.is_imported else Cell("partly", "yellow")
    command = Cell(import_command([found.path]), "dim" if found.left_out else "")
    return [Cell(found.scheduler), Cell(f"{found.jobs:,}"), state, command]


def _to_json(found: Found) -> dict[str, object]:
    return {
        "scheduler": found.scheduler,
        "path": None if found.path == STDIN else found.path,
        "jobs": found.jobs,
        "imported_jobs": found.imported_jobs,
        "imported": found.is_imported,
        "command": import_command([found.path]),
        "left_out": found.left_out,
    }
