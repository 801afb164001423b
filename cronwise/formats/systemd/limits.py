"""A service's timeouts, retries, priority and limits."""

import os
import re
from collections.abc import Callable, Iterator

from cronwise.core.errors import BadInput
from cronwise.core.text import quoted
from cronwise.core.time.durations import SECOND
from cronwise.formats.systemd.commands import tool
from cronwise.formats.systemd.schedule import Options, read_option
from cronwise.formats.systemd.unit import Setting, Unit
from cronwise.formats.systemd.values import percentage, size, time_span

_DEFAULT_STOP_TIMEOUT = 90 * SECOND
_DEFAULT_RETRIES = 4  # systemd allows five starts in a row.
_PROCESS_LIMITS = ("AS", "CORE", "CPU", "DATA", "FSIZE", "MEMLOCK", "NOFILE", "NPROC", "STACK")


def read_limits(service: Unit, is_oneshot: bool, has_steps: bool, wait: int) -> Options:
    """`wait` is the time that the command sleeps at first, which no timeout should count."""
    options: Options = {"kill_after": _DEFAULT_STOP_TIMEOUT}

    def read(convert: Callable[[Setting], Options], *keys: str) -> None:
        if (setting := service.last(*keys)) and setting.value != "infinity":
            with service.reading(setting):
                options.update(convert(setting))

    def timeout(setting: Setting) -> Options:
        if not (length := time_span(setting.value)):
            return {}
        if has_steps:
            service.warn(setting, "now limits all of the commands together.")
        return read_option("timeout", f"{length + wait}ms")

    def leave_out(setting: Setting) -> Options:
        if setting.key != "TimeoutSec":
            service.warn(setting, "is left out, as it does not limit this type of service's run.")
        return {}

    read(timeout if is_oneshot else leave_out, "TimeoutStartSec", "TimeoutSec")
    read(leave_out if is_oneshot else timeout, "RuntimeMaxSec")
    if stop := service.last("TimeoutStopSec", "TimeoutSec"):
        with service.reading(stop):
            if length := stop.value != "infinity" and time_span(stop.value):
                options |= read_option("kill_after", f"{length}ms")
            elif stop.key == "TimeoutStopSec":
                service.warn(stop, "is left out: a run that is stopped is killed after 90 seconds.")
    read(lambda setting: read_option("nice", setting.value), "Nice")
    read(_memory, "MemoryLimit")  # The older name, which the newer one overrides.
    read(_memory, "MemoryMax")
    read(lambda setting: read_option("cpu", percentage(setting.value)), "CPUQuota")
    return options | _disk_priority(service) | _retries(service)


def _memory(setting: Setting) -> Options:
    if not setting.value.endswith("%"):
        return read_option("memory", size(setting.value))
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return read_option("memory", f"{int(total * percentage(setting.value)) // 2**20} MiB")


def _disk_priority(service: Unit) -> Options:
    kind, level = service.last("IOSchedulingClass"), service.last("IOSchedulingPriority")
    if kind and kind.value in ("idle", "3"):
        return {"ionice": "idle"}
    if kind and kind.value not in ("best-effort", "2", "none", "0"):
        service.warn(kind, "is left out: a job's disk priority can only be lowered.")
    elif level and level.value in ("5", "6", "7"):
        if level.value != "7":
            service.warn(level, "becomes 7, the lowest level.")
        return {"ionice": "best-effort"}
    elif level and level.value != "4":
        service.warn(level, "is left out: a job's disk priority can only be lowered.")
    return {}


def _retries(service: Unit) -> Options:
    restart, delay = service.last("Restart"), service.last("RestartSec")
    if restart is None or restart.value == "no":
        return {}
    if restart.value != "on-failure":
        service.refuse(restart, "can be imported only as no or on-failure. Change it in a copy.")
        return {}
    options = {"retries": _DEFAULT_RETRIES, "retry_delay": 100, "retry_backoff": 1.0}
    if delay:
        with service.reading(delay):
            options |= read_option("retry_delay", f"{time_span(delay.value)}ms")
    service.warn(restart, f"becomes {_DEFAULT_RETRIES} retries. Change that with --retries.")
    return options


def process_limits(service: Unit) -> Iterator[str]:
    """The shell steps that set `UMask=` and `LimitNOFILE=` with its kin."""
    if umask := service.last("UMask"):
        with service.reading(umask):
            if not re.fullmatch("0*[0-7]{1,3}", umask.value):
                raise BadInput(f"{quoted(umask.value)} is not an octal mode.")
            yield f"umask {umask.value}"
    for name in _PROCESS_LIMITS:
        if setting := service.last(f"Limit{name}"):
            with service.reading(setting):
                soft_and_hard = ":".join(_limit(name, v) for v in setting.value.split(":", 1))
                service.warn(setting, "is set by prlimit. Only root can raise a hard limit.")
                yield f"{tool('prlimit')} --pid $$ --{name.lower()}={soft_and_hard}"


def _limit(name: str, value: str) -> str:
    if value == "infinity":
        return "unlimited"
    return str(-(-time_span(value) // SECOND) if name == "CPU" else size(value))
