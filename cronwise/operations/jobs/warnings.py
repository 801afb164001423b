"""Problems that do not stop a job from being added, but would stop it from working."""

import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from cronwise.core.audience import flag
from cronwise.core.errors import Problem
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.occurrences import stray_exceptions
from cronwise.core.jobs.spec import OPTIONS, JobSpec
from cronwise.core.jobs.timetables import bare_schedule
from cronwise.core.jobs.variables import looks_like_password
from cronwise.core.model.nodes import unserved
from cronwise.core.model.unit_env_files import unit_env_files
from cronwise.core.options.failure_kinds import NOBODY
from cronwise.core.schedule.cron.quartz import quartz_warning
from cronwise.core.schedule.rolling import MOST_ROLLED
from cronwise.core.shell import is_posix_shell, is_shell_word
from cronwise.core.text import quoted, to_bytes
from cronwise.core.time.durations import DAY
from cronwise.core.urls import masked_url
from cronwise.engine.workspace import Workspace
from cronwise.host.accounts import find_sendmail, own_name
from cronwise.host.config import Config
from cronwise.host.mounts import shared_mounts
from cronwise.operations.jobs.editor import Editor
from cronwise.operations.jobs.holiday_checks import holiday_warnings
from cronwise.operations.jobs.limits import limit_problems
from cronwise.operations.jobs.link_checks import depend_on, live_dependents, warnings_around

_FILES_ANSWER_WITHIN = 2.0  # Seconds.
_NEEDS = {
    "max_queued": ("overlap", "queue"),
    "max_running": ("overlap", "allow"),
    "catch_up_limit": ("catch_up", "all"),
}
_ONLY_WITH = {
    "retries": ("retry_delay", "retry_backoff", "retry_max_delay", "retry_jitter", "no_retry_on"),
    "break_after": ("break_for",),
    "when": ("when_timeout", "when_timeout_action"),
    "needs": ("needs_within",),
    "workdays": ("roll",),
    "remind": ("on_remind",),
}
_IGNORED_WITH = {
    "after": ("jitter", "catch_up_window", "catch_up_hours"),
    "flow": ("stdin", "mail_to", "nice", "ionice", "memory", "cpu"),
}


def definition_warnings(space: Workspace, job: Job, before: JobSpec | None = None) -> list[str]:
    """For a job that has just been added or edited."""
    now, known = space.clock(), before.env if before else {}
    return [
        *(
            f"{name} looks like a password, and --env stores it where `show` and `export` print "
            f"it. `--secret {name}=file:PATH` keeps it out of the database and the logs."
            for name, value in job.spec.env.items()
            if looks_like_password(name) and value != known.get(name)
        ),
        *_no_longer_recurs(job, before),
        *job_warnings(space, job.spec),
        *map(str, filter(None, [queue_problem(space, job.spec)])),
        *calendar_warnings(space.config, job, now),
        *warnings_around(space.store, job, now),
    ]


def _no_longer_recurs(job: Job, before: JobSpec | None) -> list[str]:
    """`edit JOB --at 9:00` is an easy guess for moving a daily job."""
    if job.spec.at is None or before is None or not (before.wall_pattern or before.every):
        return []
    return [
        f"it now runs only once. To move a recurring job, run `cronwise undo {job.name}`, and give "
        "the whole schedule, as in --every 'day at 9:00'."
    ]


def cancel_warnings(space: Workspace, references: list[str]) -> list[str]:
    """A warning for each of these cancelled jobs that an active or paused job depends on."""
    return [
        f"{depend_on(job, others)}, and will not run without it."
        for job, others in live_dependents(Editor(space), space.jobs(references))
    ]


def queue_problem(space: Workspace, spec: JobSpec) -> Problem | None:
    needs_a_worker = (
        spec.command or spec.when or spec.on_failure or spec.on_success or spec.on_remind
    )
    seats = space.deployment.seats(space.clock()) if needs_a_worker else None
    return unserved(spec.queue) if seats and not seats.is_served(spec.queue) else None


def calendar_warnings(config: Config, job: Job, now: int) -> Iterator[str]:
    spec = job.spec
    if spec.remind:
        from cronwise.alerts.outbox import targets

        if not any(targets(config, job, each) for each in ("notify", "on_remind")):
            yield f"its reminders have no target. Give {flag('notify')} or {flag('on-remind')}."
    if spec.workdays and spec.roll != "skip":
        schedule = bare_schedule(spec, job.zone, job.anchor, job.seed)
        first = schedule.after(now) or now
        if schedule.count(first, first + DAY) > MOST_ROLLED:
            most = f"at most {MOST_ROLLED:,} slots a day"
            yield f"{flag('roll')} moves {most}, so its days off are dropped."
        elif spec.every and spec.every < DAY and DAY % spec.every:
            yield f"{flag('roll')} adds the slots of days off between a working day's own."
    for _, error in islice(stray_exceptions(job, now), 3):
        yield f"a skip or move does nothing now: {error}"


def job_warnings(space: Workspace, spec: JobSpec) -> list[str]:
    warnings = [
        f"{flag(name)} does nothing without {flag(policy)} {word}."
        for name, (policy, word) in _NEEDS.items()
        if getattr(spec, name) != OPTIONS[name].default and getattr(spec, policy) != word
    ]
    warnings += [
        f"{flag(name)} does nothing without {flag(needed)}."
        for needed, names in _ONLY_WITH.items()
        for name in names
        if getattr(spec, name) != OPTIONS[name].default and not getattr(spec, needed)
    ]
    warnings += [
        f"{flag(name)} does nothing with {flag(other)}."
        for other, names in _IGNORED_WITH.items()
        for name in names
        if getattr(spec, name) and getattr(spec, other)
    ]
    warnings += filter(None, [quartz_warning(spec.cron or "")])
    if spec.flow and (spec.env.keys() - {"PATH"} or spec.env_file or spec.secret):
        warnings.append(
            f"the variables of a {flag('flow')} job reach its own hooks, not the jobs in it."
        )
    warnings += [
        f"{flag(name)} does nothing for a job with no times of its own."
        for name in ("workdays", "skip", "move", "also", "avoid", "remind")
        if getattr(spec, name) and not spec.timed
    ]
    warnings += map(str, holiday_warnings(spec, space.clock()))
    if spec.notify not in ([], [NOBODY]):
        from cronwise.alerts.senders import why_unusable

        problems = {masked_url(url): why_unusable(url) for url in spec.notify}
        warnings += [f"{url}: {problem}." for url, problem in problems.items() if problem]
    if not space.deployment.is_local:  # Its files and programs are on the workers.
        return warnings
    if spec.queue != JobSpec.queue:
        warnings.append(f"{flag('queue')} does nothing outside a cluster.")
    warnings += map(str, limit_problems(space, spec))
    return warnings + _file_warnings_in_time(space, spec)


def _file_warnings_in_time(space: Workspace, spec: JobSpec) -> list[str]:
    mounts, folder = shared_mounts(space.home.data), spec.cwd or "/"
    search = ["", *spec.env.get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep)]
    programs = filter(None, (spec.shell, first_program(spec)))
    paths = [folder, *_files(spec)] + [
        os.path.join(folder, place, os.path.expanduser(each))
        for each in programs
        for place in search
    ]
    unsafe = next((path for path in paths if not mounts.is_safe(to_bytes(path))), None)
    if unsafe is None:
        return _file_warnings(spec)
    from cronwise.host.probe import NoAnswer, probe

    try:
        return probe(partial(_file_warnings, spec), _FILES_ANSWER_WITHIN)
    except NoAnswer:
        return [f"a mount does not answer, perhaps that of {quoted(unsafe)}, so runs may wait."]


def _files(spec: JobSpec) -> list[str]:
    secrets = (each.partition(":") for each in spec.secret.values())
    env_files = [spec.env_file] if spec.env_file else []
    if of_a_unit := unit_env_files(spec.env_file or ""):
        needed = (file.pattern for file in of_a_unit if not file.is_optional)
        env_files = [path for path in needed if not re.search(r"[*?[]", path)]
    return [*env_files, *(path for kind, _, path in secrets if kind == "file")]


def _file_warnings(spec: JobSpec) -> list[str]:
    problems = filter(None, (_file_problem(file, file == spec.env_file) for file in _files(spec)))
    warnings = [f"{problem}, so runs will fail." for problem in problems]
    return warnings + [obstacle.message for obstacle in obstacles(spec)]


def _file_problem(file: str, is_env_file: bool) -> str | None:
    try:
        mode = os.stat(file).st_mode
    except FileNotFoundError:
        return f"the file {quoted(file)} does not exist"
    except OSError as error:
        return f"cannot read the file {quoted(file)}: {error.strerror}"
    if stat.S_ISDIR(mode):
        return f"{quoted(file)} is a folder, not a file"
    if not os.access(file, os.R_OK):
        return f"{own_name()} may not read the file {quoted(file)}"
    if is_env_file and stat.S_ISREG(mode):  # Reading a pipe would take what is meant for a run.
        from cronwise.runner.secrets import Unreadable, read_env_file

        try:
            read_env_file(file)
        except Unreadable as error:
            return error.message
    return None


def obstacles(spec: JobSpec, job_name: str = "JOB") -> Iterator[Problem]:
    """What the job needs on this machine but does not have."""
    if spec.flow:
        return
    folder, edit = spec.cwd or "/", f"cronwise edit {job_name}"
    path = spec.env.get("PATH", os.environ.get("PATH", os.defpath))
    if not os.path.isdir(folder):
        problem = f"the folder {quoted(folder)} does not exist, so runs will fail."
        yield Problem(problem, f"Create it, or run `{edit} --cwd DIR`.")
    elif not os.access(folder, os.X_OK):
        problem = f"{own_name()} may not enter the folder {quoted(folder)}, so runs will fail."
        yield Problem(problem, f"Allow that, or run `{edit} --cwd DIR`.")
    if spec.mail_to not in (None, spec.user or own_name()) and not find_sendmail():
        problem = "there is no sendmail, so its output cannot be mailed."
        yield Problem(problem, f"Install one, or run `{edit} --unset mail-to`.")
    for program in (spec.shell, first_program(spec)):
        if program and "/" in program:
            file = os.path.join(folder, os.path.expanduser(program))
            if not os.path.exists(file):
                problem = f"the program {quoted(program)} was not found."
                yield Problem(problem, f"Put it back, or run `{edit} -- COMMAND`.")
            elif not shutil.which(file):
                problem = f"the program {quoted(program)} is not executable (it lacks chmod +x)."
                fix = f"Make it executable, or name its interpreter with `{edit} -- COMMAND`."
                yield Problem(problem, fix)
        elif program and not spec.env_file and not shutil.which(program, path=path):
            problem = f"the program {quoted(program)} was not found on the job's PATH."
            yield Problem(problem, f'Install it, or run `{edit} --env "PATH=$PATH"`.')


def first_program(spec: JobSpec) -> str | None:
    """The program that the command starts, if that can be found without running the shell."""
    if not is_posix_shell(spec.shell):
        return None
    words = shlex.shlex(spec.command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    with suppress(ValueError):
        for word in words:
            if word.startswith("PATH="):
                break
            if not re.match(r"\w+=", word):
                plain = re.fullmatch(r"[\w./~+ -]+", word) and not is_shell_word(word)
                return word if plain and next(words, "")[:1] != "(" else None
    return None
