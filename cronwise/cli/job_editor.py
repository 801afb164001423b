"""`edit JOB` with no options: the job's TOML in the user's editor."""

import os
import re
from pathlib import Path

from cronwise.cli.editor import confirm, new_draft, run_editor
from cronwise.cli.output import terminal
from cronwise.core.errors import CronwiseError
from cronwise.core.jobs.job import Job
from cronwise.core.text import printable, to_bytes
from cronwise.engine.workspace import Workspace
from cronwise.host.caller import Caller
from cronwise.operations.files.inputs import read_input
from cronwise.operations.files.job_text import Conflict, JobText, Removed
from cronwise.operations.jobs.define import Revised

# The header always has two lines, so that the line numbers in an error still hold below it.
_HEADER = (
    "#: The keys are the options of `cronwise add --help`. To give up, quit unchanged.\n#: {}\n"
)
_OUR_LINES = re.compile(rb"\A(#:.*\n)+")


def edit_in_editor(space: Workspace, job: Job, caller: Caller) -> Revised:
    text = JobText(space, job, caller)
    path = new_draft(space.home, b"", f"edit-{job.id}-", ".toml")
    shown, remark = text.original, "To rename the job, change its heading."
    try:
        while True:
            Path(path).write_bytes(to_bytes(_HEADER.format(remark)) + shown)
            status, saved = run_editor(path), read_input(path).data
            edited = _OUR_LINES.sub(b"", saved)
            if edited == text.original and not status:
                os.unlink(path)
                return Revised(job, job)
            if status or edited == shown:
                why = f"the editor exited with {status}" if status else "the edit was given up"
                raise CronwiseError(f"{why}, so the job was not changed.")
            try:
                revised = _save(text, saved)
            except (Conflict, Removed):
                raise
            except CronwiseError as error:
                shown, remark = edited, f"NOT SAVED: {printable(str(error))}"
                terminal.complain(printable(str(error)))
                continue
            os.unlink(path)
            return revised
    except BaseException:
        _keep_if_edited(path, text.original)
        raise


def _save(text: JobText, saved: bytes) -> Revised:
    while True:
        try:
            return text.save(saved)
        except Conflict as conflict:
            terminal.warn(conflict.message)
            if not confirm("Replace that with your version?"):
                raise Conflict("the job was not changed.", conflict.theirs) from None
            text.overrule(conflict)


def _keep_if_edited(path: str, original: bytes) -> None:
    if os.path.exists(path):
        if _OUR_LINES.sub(b"", Path(path).read_bytes()) == original:
            os.unlink(path)
        else:
            terminal.note(f"Your edit is kept in {path}")
