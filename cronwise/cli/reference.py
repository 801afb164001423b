"""What each command is and takes, as data for `--help`, the manual and the completion scripts."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Entry(NamedTuple):
    function: str  # `module:name`, under `cronwise.cli.commands`.
    section: str
    summary: str


CALENDAR, WEB, CLUSTER = "Calendar", "Web", "Cluster"
JOBS, RUNS, FILES, SCHEDULER, SHELL = "Jobs", "Runs", "Files", "Scheduler", "Shell"
FAILURES, INSIGHT, FLOWS = "Failures", "Insight", "Flows and resources"

COMMANDS = {
    "add": Entry("add:add", JOBS, "Add a job"),
    "at": Entry("add:at", JOBS, "Run a command once, at a time or now"),
    "list": Entry("list:list_jobs", JOBS, "List jobs with their next time and last results"),
    "show": Entry("show:show", JOBS, "Show one job in full"),
    "edit": Entry("edit:edit", JOBS, "Change a job"),
    "undo": Entry("edit:undo", JOBS, "Undo the last change to a job"),
    "next": Entry("next:next_times", JOBS, "Show the next times of a job or schedule"),
    "pause": Entry("lifecycle:pause", JOBS, "Skip a job's slots until it is resumed"),
    "resume": Entry("lifecycle:resume", JOBS, "Undo pause or cancel"),
    "cancel": Entry("lifecycle:cancel", JOBS, "Never run a job again, but keep its history"),
    "remove": Entry("lifecycle:remove", JOBS, "Delete a job, its history and its logs"),
    "run": Entry("run:run", RUNS, "Run a job now"),
    "wait": Entry("wait:wait", RUNS, "Wait until jobs have nothing left to run"),
    "kill": Entry("run:kill", RUNS, "Stop a job's running runs"),
    "runs": Entry("runs:runs", RUNS, "Show the history of runs"),
    "logs": Entry("logs:logs", RUNS, "Show or search the output of runs"),
    "dead": Entry("failures:dead", FAILURES, "List the runs whose last attempt failed"),
    "retry": Entry("failures:retry", FAILURES, "Give a failed run one more attempt"),
    "dismiss": Entry("failures:dismiss", FAILURES, "Take runs off the list of dead letters"),
    "notify test": Entry("failures:notify_test", FAILURES, "Send a test alert"),
    "graph": Entry("graph:graph", FLOWS, "Draw the jobs that depend on each other"),
    "backfill": Entry("backfill:backfill", FLOWS, "Run a job for a range of past slots"),
    "backfills": Entry("backfill:backfills", FLOWS, "Show, wait for or cancel backfills"),
    "resource set": Entry("limits:set_resource", FLOWS, "Set a resource's capacity or rate"),
    "resource list": Entry("limits:list_resources", FLOWS, "List resources and their use"),
    "resource remove": Entry("limits:remove_resource", FLOWS, "Remove a resource"),
    "resource book": Entry("bookings:book", FLOWS, "Reserve a resource for a period"),
    "resource unbook": Entry("bookings:unbook", FLOWS, "Cancel a booking"),
    "resource bookings": Entry("bookings:list_bookings", FLOWS, "List bookings"),
    "group set": Entry("limits:set_group", FLOWS, "Set a group's quota or weight"),
    "group list": Entry("limits:list_groups", FLOWS, "List groups and their use"),
    "group remove": Entry("limits:remove_group", FLOWS, "Remove a group"),
    "agenda": Entry("agenda:agenda", CALENDAR, "Show the coming days' runs, and their clashes"),
    "free": Entry("agenda:free", CALENDAR, "Find a period with no run or booking"),
    "skip": Entry("skip_move:skip", CALENDAR, "Leave out one occurrence of a job"),
    "move": Entry("skip_move:move", CALENDAR, "Run one occurrence of a job at another time"),
    "why": Entry("insight:why", INSIGHT, "Explain what happened to a job's slot"),
    "report": Entry("report:report", INSIGHT, "Sum up what went wrong or changed lately"),
    "doctor": Entry("admin:doctor", INSIGHT, "Look for problems, and say how to fix them"),
    "top": Entry("top:top", INSIGHT, "Watch running, queued and coming runs"),
    "stats": Entry("stats:stats", INSIGHT, "Show success rates, durations and use of resources"),
    "events": Entry("insight:events", INSIGHT, "Show what happened, and who changed what"),
    "simulate": Entry("simulate:simulate", INSIGHT, "Show what would run and what would not"),
    "metrics": Entry("insight:metrics", INSIGHT, "Print metrics for Prometheus"),
    "import": Entry("files:import_file", FILES, "Find and import crontabs, timers and calendars"),
    "crontab": Entry("crontab:crontab", FILES, "Manage a crontab as crontab(1) does"),
    "apply": Entry("files:apply", FILES, "Make the jobs match TOML files"),
    "export": Entry("files:export", FILES, "Print the jobs as TOML, a crontab or a calendar"),
    "backup": Entry("admin:backup", FILES, "Copy the database to a file"),
    "restore": Entry("admin:restore", FILES, "Replace the database with a backup"),
    "status": Entry("status:status", SCHEDULER, "Show whether the scheduler is working"),
    "check": Entry("status:check", SCHEDULER, "Check the scheduler and jobs, for monitoring"),
    "daemon": Entry("daemon:daemon", SCHEDULER, "Run the scheduler in the foreground"),
    "service install": Entry("service:install", SCHEDULER, "Install and start the service"),
    "service uninstall": Entry("service:uninstall", SCHEDULER, "Stop and remove the service"),
    "service status": Entry("service:status", SCHEDULER, "Show the state of the service"),
    "serve": Entry("serve:serve", WEB, "Serve the dashboard and the HTTP API"),
    "token create": Entry("tokens:create", WEB, "Create a token for the dashboard or the API"),
    "token list": Entry("tokens:list_tokens", WEB, "List tokens"),
    "token revoke": Entry("tokens:revoke", WEB, "Revoke a token"),
    "worker": Entry("cluster:worker", CLUSTER, "Run a cluster's jobs on this machine"),
    "nodes": Entry("cluster:nodes", CLUSTER, "List a cluster's daemons and workers"),
    "transfer": Entry("cluster:transfer", CLUSTER, "Copy this machine's jobs into a cluster"),
    "completion": Entry("completion:completion", SHELL, "Print a shell's completion script"),
}

# The summary and examples of each command that only has subcommands.
GROUPS = {
    "": (
        "A cron replacement that accounts for every run",
        [
            "cronwise add backup --every 'day at 2am' -- restic backup ~/docs",
            "cronwise service install",
            "cronwise list",
        ],
    ),
    "notify": ("Test the targets of alerts", ["cronwise notify test ntfy://my-topic"]),
    "resource": (
        "Limit or book something that jobs use",
        ["cronwise resource set db --capacity 4", "cronwise resource list"],
    ),
    "group": (
        "Share the workers between groups of jobs",
        ["cronwise group set batch --workers 4 --weight 2", "cronwise group list"],
    ),
    "token": (
        "Let people and programs use the web server",
        ["cronwise token create me --role admin", "cronwise token list"],
    ),
    "service": (
        "Run the scheduler as a systemd service",
        ["cronwise service install", "cronwise service status"],
    ),
}


class Parameter(NamedTuple):
    flags: tuple[str, ...]  # Empty for an argument.
    metavar: str  # Empty for a switch. A choice is `one|other`.
    help: str
    section: str
    repeatable: bool
    required: bool

    @property
    def choices(self) -> list[str]:
        return self.metavar.split("|") if "|" in self.metavar else []

    @property
    def term(self) -> str:
        return f"{', '.join(self.flags)} {self.metavar}".strip()


class Page(NamedTuple):
    path: str
    summary: str
    usage: str
    paragraphs: list[str]
    parameters: list[Parameter]
    examples: list[str]


def children(path: str) -> list[str]:
    """The names one level below a group."""
    prefix = f"{path} ".lstrip()
    below = [each.removeprefix(prefix) for each in COMMANDS if each.startswith(prefix)]
    return list(dict.fromkeys(each.partition(" ")[0] for each in below))


def summary(path: str) -> str:
    return GROUPS[path][0] if path in GROUPS else COMMANDS[path].summary


def section(path: str) -> str:
    return next(
        entry.section for each, entry in COMMANDS.items() if f"{each} ".startswith(f"{path} ")
    )


def describe(path: str, command: Any) -> Page:
    """In a command's docstring, the lines that start with `$` are its examples."""
    name = f"cronwise {path}".strip()
    if path in GROUPS:
        return Page(path, summary(path), f"{name} COMMAND ...", [], [], GROUPS[path][1])
    lines = (command.help or "").splitlines()
    prose = "\n".join(line for line in lines if not line.startswith("$ "))
    parameters = [_parameter(each) for each in command.params]
    return Page(
        path=path,
        summary=summary(path),
        usage=" ".join([name, *_usage(parameters)]),
        paragraphs=[" ".join(each.split()) for each in prose.split("\n\n") if each.strip()],
        parameters=parameters,
        examples=[line[2:] for line in lines if line.startswith("$ ")],
    )


def all_pages(load: Callable[[str], Any], path: str = "") -> list[Page]:
    """Every command and group, with each group before its subcommands."""
    pages = [describe(path, load(path))]
    for name in children(path) if path in GROUPS else []:
        pages += all_pages(load, f"{path} {name}".strip())
    return pages


def _parameter(parameter: Any) -> Parameter:
    return Parameter(
        flags=tuple(sorted((each for each in parameter.opts if each.startswith("-")), key=len)),
        metavar=parameter.metavar or "",
        help=parameter.help or "",
        section=parameter.rich_help_panel or "Options",
        repeatable=parameter.multiple or parameter.nargs == -1,
        required=parameter.required,
    )


def _usage(parameters: list[Parameter]) -> Iterator[str]:
    arguments = [each for each in parameters if not each.flags]
    for each in arguments:
        word = each.metavar + ("..." if each.repeatable else "")
        word = word if each.required else f"[{word}]"
        yield f"[OPTIONS] [--] {word}" if each.metavar == "COMMAND" else word
    if len(arguments) < len(parameters) and all(each.metavar != "COMMAND" for each in arguments):
        yield "[OPTIONS]"
