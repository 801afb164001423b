"""One run's process, from its spawn until there is a result to report."""

import os
import resource
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from cronwise.core.model.outputs import OUTPUT_VARIABLE
from cronwise.core.model.task import OrderId
from cronwise.core.text import from_bytes, to_bytes
from cronwise.core.time.durations import format_duration
from cronwise.host import processes
from cronwise.host.mounts import Mounts
from cronwise.host.scopes import STOP_TIMEOUT
from cronwise.runner.identity import Identity
from cronwise.runner.journal import Ended, RunNote
from cronwise.runner.launch_reports import LaunchReports
from cronwise.runner.logs import LogWriter
from cronwise.runner.masking import Masker
from cronwise.runner.orders import Start, since_boot
from cronwise.runner.pipes import Pipes
from cronwise.runner.run_cgroups import RunCgroup, RunCgroups, Usage, apply_limits
from cronwise.runner.spawning import Process, spawn
from cronwise.runner.values_file import ValuesFile

# Seconds.
_LINGER = 0.2  # After a job exits, a `tee` behind it may still be writing its last lines.
_LOOK_AGAIN = 0.05
_GIVE_UP_AFTER_KILL = 5.0
_LEASE_CHECKS = 0.5  # Often, since a wait does not count the time asleep.
_SLOW_STEP = 2.0  # A launcher's step that takes this long is reported.
_LONGEST_OPTIONAL_STEP = 5.0  # A task then starts without its folder or env file.
_LONGEST_STEP = 120.0  # A run then fails, even if it has no timeout.
_LAST_GRACE = STOP_TIMEOUT - 10.0  # At shutdown, our KILL comes first, so that it is recorded.

_KILL_UNLEASED_WITHIN = 500  # Milliseconds.
_CHUNK = 64 * 1024  # What a pipe holds. A larger buffer would be mapped afresh for each read.
_NEVER = float("inf")


def now() -> int:
    return time.time_ns() // 1_000_000


class Child:
    def __init__(
        self,
        order: Start,
        identity: Identity,
        mounts: Mounts,
        pipes: Pipes,
        cgroups: RunCgroups | None,
        note: Callable[[int, RunNote, str], None],
    ) -> None:
        self.order, self.identity, self._pipes, self._note = order, identity, pipes, note
        self.started_at, self._began = now(), time.monotonic()
        self._cgroups = cgroups
        self.cgroup: RunCgroup | None = None
        self._process = self._spawn(mounts)
        self.pid = self._process.popen.pid
        self.start_time = processes.start_time(self.pid)
        self.log = LogWriter(order.log_folder, order.run, order.log_cap, self.started_at)
        self._masker: Masker | None = None
        self._output_closed = False
        self._launch: LaunchReports | None = None
        self._slow_step: str | None = None  # The one that was last reported.
        self.blocked_step: str | None = None  # What its launcher was doing when it was stopped.
        self.survivors: list[int] = []  # The processes that KILL did not end.
        self._timeout_at = self._began + order.timeout / 1000 if order.timeout else _NEVER
        self._lease = order.lease
        self._stopped: str | None = None
        self._kill_at = _NEVER
        self._look_at = 0.0
        self._status: int | None = None  # Its exit code, or minus a signal, once it has exited.
        self._ended_at = 0
        self._exited = 0.0
        self._usage = (0, 0)
        pipes.watch(self._process.output, self._copy_output)
        if self._process.reports is not None:
            self._launch = LaunchReports(self._process.reports)
            pipes.watch(self._process.reports, self._read_reports)
        # Such a run has a launcher, which waits for its plan until the runner's loop goes on.
        cgroup = self.cgroup.cgroup if self.cgroup else None
        for flag in apply_limits(cgroup, order.limits) if order.limits else ():
            note(order.run, RunNote.NOT_LIMITED, f"{flag}, as it had no cgroup that could limit it")

    def _spawn(self, mounts: Mounts) -> Process:
        cgroups = self._cgroups
        if not cgroups or not (taken := cgroups.enter(self.order.limits)):
            return spawn(self.order, self.identity, mounts, self._pipes)
        try:
            process = spawn(self.order, self.identity, mounts, self._pipes)
        except Exception:
            cgroups.leave()
            cgroups.release(taken, is_reusable=False)
            raise
        self.cgroup = taken if cgroups.leave() else None
        return process

    @property
    def has_exited(self) -> bool:
        return self._status is not None

    def _read_reports(self) -> None:
        if self._launch and not self._launch.is_over:
            self._launch.read()
            if self._launch.is_over:
                self._pipes.close(self._launch.pipe)
                for failure in self._launch.not_limited:
                    self._note(self.order.run, RunNote.NOT_LIMITED, failure)
                if self._slow_step and not (self._stopped or self._launch.error):
                    self._note(self.order.run, RunNote.UNBLOCKED, "")

    def _copy_output(self) -> None:
        try:
            data = os.read(self._process.output, _CHUNK)
        except BlockingIOError:
            return
        if not data:
            self._output_closed = True
            self._pipes.forget(self._process.output)
            return
        self._read_reports()
        if self._launch and self._launch.secrets:
            self._masker = self._masker or Masker(self._launch.secrets)
            data = self._masker.mask(data)
        self._write_log(data)

    def _write_log(self, data: bytes) -> None:
        had_failed = self.log.error is not None
        self.log.write(data, now())
        if self.log.error and not had_failed:
            self._note(self.order.run, RunNote.OUTPUT_LOST, self.log.error)

    def exited(self, wait_status: int, usage: resource.struct_rusage) -> None:
        self._status = self._process.popen.returncode = os.waitstatus_to_exitcode(wait_status)
        self._ended_at, self._exited, self._look_at = now(), time.monotonic(), 0.0
        self._usage = round((usage.ru_utime + usage.ru_stime) * 1000), usage.ru_maxrss * 1024

    def stop(self, why: str, kill_within: int | None = None) -> None:
        if self._stopped is None:
            if self.has_exited:
                return  # It ended by itself, and what it left behind lives on.
            self._stopped, self.blocked_step = why, self._step()
            processes.terminate(self.members())
        grace = min(each for each in (self.order.kill_after, kill_within) if each is not None)
        # A launcher has nothing to clean up, and some mounts let only KILL through.
        grace = 0 if self.blocked_step else grace
        self._kill_at = min(self._kill_at, time.monotonic() + grace / 1000)

    def expect_term(self, why: str) -> None:
        """Like `stop`, but the TERM is systemd's. A second one could interrupt a clean-up."""
        if self._stopped is None and not self.has_exited:
            self._stopped = why
        self._kill_at = min(self._kill_at, time.monotonic() + _LAST_GRACE)

    def _step(self) -> str | None:
        self._read_reports()
        return self._launch.step if self._launch and not self._launch.is_over else None

    def renew(self, lease: float) -> None:
        if self._lease is not None and self._lease > since_boot():
            self._lease = max(self._lease, lease)

    def advance(self, clock: float) -> float | None:
        """Enforces the deadlines. Returns when to call again, or None once the run is over."""
        if self._lease is None:
            return self._advance(clock)
        if (left := self._lease - since_boot()) <= 0:
            self.stop("lease", _KILL_UNLEASED_WITHIN)  # Another worker may soon be given it.
        again = self._advance(clock)
        return again and min(again, clock + min(_LEASE_CHECKS, left if left > 0 else _LOOK_AGAIN))

    def _advance(self, clock: float) -> float | None:
        if self._status is None and self._stopped is None:
            again = self._watch_launcher(self._launch, clock) if self._launch else _NEVER
            if clock >= self._timeout_at:
                self.stop("timeout")
            if self._stopped is None:
                return min(again, self._timeout_at)
        if self._stopped is not None and not self._session_gone(clock):
            return self._look_at
        linger_until = self._exited + _LINGER
        return None if self._output_closed or clock >= linger_until else linger_until

    def _watch_launcher(self, launch: LaunchReports, clock: float) -> float:
        if launch.is_over or launch.step is None:
            return _NEVER
        if clock < launch.step_since + _SLOW_STEP:
            return launch.step_since + _SLOW_STEP
        if self._slow_step != launch.step:
            self._slow_step = launch.step
            self._note(self.order.run, RunNote.BLOCKED, launch.step)
        is_optional = self.order.lenient and launch.needs
        deadline = launch.step_since + (_LONGEST_OPTIONAL_STEP if is_optional else _LONGEST_STEP)
        if clock >= deadline:
            self.stop("blocked")
        return deadline

    @property
    def can_start_without(self) -> bool:
        """Whether it is a task that gave up waiting for something that it can do without."""
        has_choice = self.order.lenient and self._launch and self._launch.needs
        return self._stopped == "blocked" and bool(has_choice)

    def without_what_blocked(self, order: Start) -> Start:
        match self.blocked_step and self._launch and self._launch.needs:
            case "cwd":
                return order._replace(cwd="/", env=order.env | {"PWD": "/"})  # A shell looks at it.
            case "env_file":
                return order._replace(env_file=None)
        return order

    def _session_gone(self, clock: float) -> bool:
        """Each look scans every process, so it is not taken for each chunk of anyone's output."""
        if clock < self._look_at:
            return False
        members = self.members()
        if clock >= self._kill_at:
            processes.kill(members)
            if self.cgroup:
                self.cgroup.cgroup.kill()
        # A process under `sudo`, or one that is stuck in the kernel, may be beyond our reach.
        if (members or not self.has_exited) and clock < self._kill_at + _GIVE_UP_AFTER_KILL:
            self._look_at = clock + _LOOK_AGAIN
            return False
        self.survivors = members
        return True

    def finish(self) -> Ended:
        self._close_pipes()
        whole = self._release_cgroup()
        if self._masker:
            self._write_log(self._masker.mask(b"", final=True))
        secrets = self._launch.secrets if self._launch else []
        values, problem = self._values_file().take(secrets)
        if self._launch and self._launch.error:
            shown = from_bytes(Masker(secrets).mask(to_bytes(self._launch.error), final=True))
            return Ended(self._ended_at, error=shown[:1000])
        if self._stopped == "blocked":
            waited = format_duration(round(_LONGEST_STEP * 1000))
            return Ended(now(), error=f"no answer came within {waited} of {self.blocked_step}")
        status = self._status
        is_out_of_memory = whole.was_out_of_memory and status != 0
        return Ended(
            at=now() if self._stopped else self._ended_at,
            exit_code=status if status is not None and status >= 0 else None,
            signal=-status if status is not None and status < 0 else None,
            stopped=self._stopped or ("memory" if is_out_of_memory else None),
            error=self.blocked_step if self._stopped else problem,
            output_size=self.log.output_size,
            log_size=self.log.size_with_times(),
            duration=round(((self._exited or time.monotonic()) - self._began) * 1000),
            cpu_time=max(self._usage[0], whole.cpu_time),
            peak_memory=max(self._usage[1], whole.peak_memory),
            values=values,
        )

    def _release_cgroup(self) -> Usage:
        if not (self._cgroups and self.cgroup):
            return Usage()
        is_plain = self._status == 0 and not (self._stopped or self.order.limits)
        return self._cgroups.release(self.cgroup, is_reusable=is_plain)

    def _close_pipes(self) -> None:
        self._process.popen.returncode = 0  # The runner's loop reaps it, if that is still to do.
        for stop_feeding in self._process.stop_feeding:
            stop_feeding()
        if not self._output_closed:
            self._copy_output()
        self._read_reports()
        if self._launch and not self._launch.is_over:
            self._pipes.close(self._launch.pipe)
        elif not self._output_closed:
            _keep_draining(self._process.output)
        self._pipes.close(self._process.output)

    def _values_file(self) -> ValuesFile:
        """For another account, this also takes over what the launcher has looked up."""
        if self._launch and self._launch.account:
            switch, home, path = self._launch.account
            environment = self.identity.environment | {b"HOME": home}
            self.identity = Identity(self.identity.name, environment, switch)
            if path:
                return ValuesFile(path, switch["user"])
        is_task = OrderId(self.order.run).is_task
        return ValuesFile("" if is_task else self.order.env.get(OUTPUT_VARIABLE, ""))

    def members(self) -> list[int]:
        """A process can leave the session or the cgroup, but few leave both."""
        in_session = processes.session_members(self.pid, self.start_time)
        return sorted({*in_session, *(self.cgroup.cgroup.members() if self.cgroup else ())})


def _keep_draining(pipe: int) -> None:
    """What the job left in the background must never block or get SIGPIPE, even once we exit."""
    os.set_blocking(pipe, True)
    path = {"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])}  # NixOS has no /bin/cat.
    with suppress(OSError):
        drain = subprocess.Popen(
            ["cat"], stdin=pipe, stdout=subprocess.DEVNULL, env=path, start_new_session=True
        )
        drain.returncode = 0  # The runner's loop reaps it.
