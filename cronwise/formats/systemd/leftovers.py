"""What happens to the settings that a job cannot express. One that is not listed is refused."""

import re

from cronwise.core.text import listed, printable, quoted
from cronwise.formats.systemd.unit import Setting, Unit
from cronwise.formats.systemd.values import is_no


def _each(section: str, keys: str, value: str = "") -> dict[tuple[str, str], str]:
    return {(section, key): value for key in keys.split()}


# They only describe the unit or tune systemd's own bookkeeping.
_HARMLESS = (
    _each("Unit", "Description Documentation DefaultDependencies SourcePath CollectMode")
    | _each("Unit", "IgnoreOnIsolate RefuseManualStart RefuseManualStop")
    | _each("Timer", "AccuracySec RemainAfterElapse DeferReactivation")
    | _each("Service", "SyslogIdentifier SyslogFacility SyslogLevel SyslogLevelPrefix ExecReload")
    | _each("Service", "CPUAccounting MemoryAccounting IOAccounting TasksAccounting IPAccounting")
)
_START_LIMITS = "StartLimitIntervalSec StartLimitInterval StartLimitBurst"
_LEFT_OUT = (
    _each(
        "Unit", "After Before", "A job is not ordered against units, but --when can wait for one."
    )
    | _each("Unit", "Wants", "A job starts no other unit.")
    | _each("Unit", "PartOf", "A job does not stop with a unit.")
    | _each("Unit", "OnFailure", "Use --on-failure or --notify.")
    | _each("Unit", "OnSuccess", "Use --on-success, or a job with --after.")
    | _each("Unit", _START_LIMITS, "See --retries and --break-after.")
    | _each("Service", _START_LIMITS, "See --retries and --break-after.")
    | _each("Timer", "WakeSystem", "A job cannot wake the machine.")
    | _each("Timer", "FixedRandomDelay", "The delay differs from one run to the next.")
    | _each("Timer", "OnClockChange OnTimezoneChange", "Such a change starts no run.")
    | _each("Service", "CPUSchedulingPolicy CPUSchedulingPriority CPUWeight", "See --nice.")
    | _each("Service", "CPUShares", "See --nice.")
    | _each("Service", "IOWeight BlockIOWeight", "See --ionice.")
    | _each("Service", "MemoryHigh MemoryLow MemoryMin OOMScoreAdjust OOMPolicy", "See --memory.")
    | _each("Service", "KillMode KillSignal SendSIGHUP", "All of a stopped run gets TERM first.")
    | _each("Service", "LogLevelMax LogRateLimitIntervalSec LogRateLimitBurst", "All is logged.")
)
# Off is the default of each, and leaves nothing to keep.
_SWITCH = re.compile(
    r"Private\w+|Protect\w+|Restrict(Realtime|SUIDSGID|Namespaces)|NoNewPrivileges|DynamicUser"
    r"|LockPersonality|MemoryDenyWriteExecute|RemoveIPC|WakeSystem|FixedRandomDelay|On\w+Change"
    r"|IgnoreSIGPIPE|SendSIGHUP|StopWhenUnneeded|Delegate"
)
# Not all are: an empty `CapabilityBoundingSet=` takes every capability away.
_RESET_WHEN_EMPTY = re.compile(
    r"\w+Paths|SystemCall\w+|Restrict(AddressFamilies|Namespaces)|IPAddress\w+|DeviceAllow"
    r"|Exec\w+|\w+Directory|(Load|Set)Credential|TemporaryFileSystem|SupplementaryGroups"
)
_SAME_AS_A_JOB = {"StandardInput": ("null",), "Slice": ("system.slice", "app.slice")}
_SANDBOX = re.compile(
    r"(Private|Protect|Restrict|SystemCall|Root|Bind|Device|IPAddress|Memory)\w+|\w+Paths"
    r"|\w*Capabilit\w+|NoNewPrivileges|DynamicUser|LockPersonality|RemoveIPC|TemporaryFileSystem"
)
_DEPENDENCIES = ("After", "Before", "Wants", "Requires", "Requisite", "BindsTo", "Conflicts")
# They have been reached before any job runs, or come only when the machine shuts down.
_ALWAYS_MET = re.compile(
    r"(sysinit|basic|local-fs|timers|multi-user|default|shutdown|network|time-set)\.target"
)
_NEVER_FAILS = ("network-online.target", "nss-lookup.target", "time-sync.target")
_IN_A_COPY = "import a copy of the timer and its service with that deleted."


def review_leftovers(unit: Unit, pair: tuple[Unit, Unit]) -> None:
    for kind in ("Condition", "Assert"):  # An empty value resets all of its kind.
        keys = {each.key for each in unit.settings if each.key.startswith(kind)}
        for setting in unit.every(*keys, section="Unit"):
            unit.refuse(setting, f"is a condition. To test it with --when instead, {_IN_A_COPY}")
    sandbox: list[Setting] = []
    own_names = {str(each.name) for each in pair} | {"%n", "%N.service", "%N.timer"}
    for section, key in dict.fromkeys((each.section, each.key) for each in unit.not_taken()):
        settings = unit.as_written(key, section=section)
        if section == "Install" or section.startswith("X-") or key.startswith("X-"):
            continue
        if section == "Unit" and key in _DEPENDENCIES:  # These lists cannot be reset.
            for setting in settings:
                _review_dependency(unit, setting, own_names)
        elif (section, key) in _HARMLESS or _has_no_effect(settings[-1]):
            continue
        elif _SANDBOX.fullmatch(key) and (section, key) not in _LEFT_OUT:
            sandbox.append(settings[-1])
        else:
            _review(unit, settings[-1])
    for file in dict.fromkeys(each.file for each in sandbox):
        _refuse_sandbox(unit, *(each for each in sandbox if each.file == file))


def _has_no_effect(setting: Setting) -> bool:
    key, value = setting.key, setting.value
    if not value:
        return bool(_RESET_WHEN_EMPTY.fullmatch(key)) or setting[:2] in _LEFT_OUT
    return bool(_SWITCH.fullmatch(key) and is_no(value)) or value in _SAME_AS_A_JOB.get(key, ())


def _refuse_sandbox(unit: Unit, first: Setting, *others: Setting) -> None:
    """In one error, since a unit often has twenty such lines."""
    more = [f"{printable(each.key)}= (line {each.line})" for each in others]
    also = f" The same goes for {listed(more)}." if more else ""
    problem = f"restricts the service, and a job has no sandbox.{also}"
    unit.refuse(first, f"{problem} To run without a sandbox, {_IN_A_COPY}")


def _review_dependency(unit: Unit, setting: Setting, own_names: set[str]) -> None:
    others = [n for n in setting.value.split() if not (n in own_names or _ALWAYS_MET.fullmatch(n))]
    if not others:
        return
    names = printable(listed(others))
    only_waits = setting.key == "Requires" and all(name in _NEVER_FAILS for name in others)
    if advice := _LEFT_OUT.get(("Unit", "After" if only_waits else setting.key)):
        unit.warn(setting, f"is left out, for {names}. {advice}")
    else:
        problem = f"makes it depend on the state of {names}."
        unit.refuse(setting, f"{problem} To test that with --when instead, {_IN_A_COPY}")


def _review(unit: Unit, setting: Setting) -> None:
    key = setting.key
    if advice := _LEFT_OUT.get(setting[:2]):
        unit.warn(setting, f"is left out. {advice}")
    elif key in ("ExecCondition", "RequiresMountsFor"):
        unit.refuse(setting, f"is a condition. To test it with --when instead, {_IN_A_COPY}")
    elif key == "ExecStopPost":
        instead = "To use --on-success and --on-failure instead"
        unit.refuse(setting, f"has no equivalent. {instead}, {_IN_A_COPY}")
    else:
        problem = f"in {quoted(f'[{setting.section}]')} is unknown, or has no equivalent."
        unit.refuse(setting, f"{problem} If the job can do without it, {_IN_A_COPY}")
