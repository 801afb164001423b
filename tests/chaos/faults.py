"""The faults to inject, and the commands that users run meanwhile."""

import signal
from collections import Counter
from functools import partial

from chaos import hangs
from chaos.jobs import GRAIN, Backfill, Job, Window, as_flags, as_time, invent_job, invent_policies
from chaos.world import send

HOUR, YEAR = 3600, 365 * 86_400
_COMMANDS_AT_ONCE = 3


class Faults:
    """Each fault returns whether it happened. For example, a dead daemon cannot be killed."""

    def __init__(self, world, jobs):
        self._world, self._chance, self._clock = world, world.chance, world.clock
        self.jobs = jobs
        self.backfills = []
        self.counts = Counter()
        self.latest_time = self._clock.now()  # The latest shown in the right year.
        self._commands = {}  # By job: the window of the command that is under way.
        self._in_wrong_year = False
        self._kinds_left = []

    def inject(self):
        """Inject one fault. The kinds are shuffled and used up, so a short run meets them all."""
        while True:
            if not self._kinds_left:
                self._kinds_left = list(self.KINDS)
                self._chance.shuffle(self._kinds_left)
            kind = self._kinds_left.pop(0)
            if kind(self):
                self.counts[kind.__name__] += 1
                return
            self._kinds_left.append(kind)
            self._world.live(0.1)

    def kill_daemon(self):
        alive = self._world.daemon.poll() is None
        self._world.daemon.kill()
        return alive

    def kill_runner(self):
        runners = self._world.cronwise.runners()
        if runners:
            self._world.kill_runner(self._chance.choice(runners))
        return bool(runners)

    def kill_both(self):
        return self.kill_runner() and (self.kill_daemon() or True)

    def stop_daemon(self):
        daemon = self._world.daemon
        daemon.send_signal(signal.SIGSTOP)
        self._for_a_while(partial(daemon.send_signal, signal.SIGCONT))
        return daemon.poll() is None

    def stop_runner(self):
        runners = self._world.cronwise.runners()
        for pid in runners:
            send(pid, signal.SIGSTOP)
            self._for_a_while(partial(send, pid, signal.SIGCONT))
        return bool(runners)

    def lock_database(self):
        self._world.sql(hold=self._chance.uniform(0.1, 1.5))
        return True

    def fill_disk(self):
        disk = self._world.disk
        disk.fill()
        self._world.later(0.3, disk.fill)  # Also takes the daemon's reserved space.
        self._world.later(self._chance.uniform(0.4, 1.5), disk.free)
        return True

    def take_alert_target_down(self):
        marker = self._world.cronwise.folder / "target-down"
        marker.touch()
        self._for_a_while(partial(marker.unlink, missing_ok=True))
        return True

    def step_clock_forward(self):
        self._step(self._chance.choice([2, 10, 60, HOUR, 48 * HOUR]))
        return True

    def step_clock_back(self):
        self._step(-self._chance.choice([1, 2]))
        return True

    def show_wrong_year(self):
        """No command runs meanwhile, since what it asked for would be in the wrong year too."""
        if self._commands or self._in_wrong_year:
            return False

        def come_back():
            self._clock.step(-70 * YEAR)
            self._in_wrong_year = False

        self._note_time()
        self._in_wrong_year = True
        self._clock.step(70 * YEAR)
        self._for_a_while(come_back)
        return True

    def add_job(self):
        job = invent_job(f"job-{self.counts.total()}-added", self._chance)
        once = self._chance.random() < 0.8  # Or a long run would end with hundreds of jobs.
        grid = None if once else job.next_grid(self._chance)
        flags = as_flags(job.options | (grid.options if grid else {"in": "1s"}))

        def added(window):
            self.jobs.append(job)
            if grid:
                grid.opened, job.grids = window, [grid]

        return self._command(job, ["add", job.name, *flags, ". ./job.sh"], added)

    def edit_schedule(self):
        job = self._some_job()
        if job.keeps_schedule or job.schedules_tried == GRAIN - 1:
            return False
        grid = job.next_grid(self._chance)

        def edited(window):
            job.grids[-1].closed = grid.opened = window
            job.grids.append(grid)

        return self._command(job, ["edit", job.name, *as_flags(grid.options)], edited)

    def edit_policies(self):
        job, policies = self._some_job(), invent_policies(self._chance)
        if job.at_once > 1:
            del policies["overlap"]
        return self._command(job, ["edit", job.name, *as_flags(policies)])

    def cancel_job(self):
        job = self._some_job()
        flags = self._chance.choice([[], ["--kill"]])
        if not self._command(job, ["cancel", job.name, *flags]):
            return False
        for backfill in self.backfills:
            backfill.may_be_cancelled |= backfill.job == job.name
        # Or a long run would end with nothing left to run.
        self._world.later(3, partial(self._resume, job))
        return True

    def _resume(self, job):
        if not self._command(job, ["resume", job.name]):
            self._world.later(0.3, partial(self._resume, job))

    def pause_job(self):
        job = self._chance.choice([job for job in self.jobs if not job.is_one_time])
        return self._command(job, ["pause", job.name, "--for", "3s"])

    def backfill_flow(self):
        job = self._chance.choice([job for job in self.jobs if job.grids and job.in_flow])
        grid, count = job.grids[-1], self._chance.randint(2, 4)
        first = grid.after(self._clock.now() - 60_000)  # Further than the clock steps back.
        slots = [first + number * grid.interval for number in range(count)]
        backfill = Backfill(job.name, slots, parallel=self._chance.choice([1, 2]))
        options = {"from": as_time(first), "to": as_time(slots[-1]), "parallel": backfill.parallel}
        arguments = ["backfill", job.name, "--downstream", *as_flags(options)]
        return self._command(job, arguments, lambda _: self.backfills.append(backfill))

    def hang_a_spawn(self):
        job = self._hanging_job("spawn")
        return self._command(job, hangs.add_hung_spawn(job.name, self._world.dead_mount))

    def hang_a_job(self):
        job = self._hanging_job("job")
        return self._command(job, hangs.add_hung_job(job.name))

    def _hanging_job(self, kind):
        return Job(f"{hangs.PREFIX}{kind}-{self.counts.total()}", 0, 1, {})

    KINDS = (
        *(kill_daemon, kill_daemon, kill_runner, kill_both, stop_daemon, stop_runner),
        *(lock_database, fill_disk, step_clock_forward, step_clock_back, show_wrong_year),
        *(add_job, edit_schedule, edit_policies, cancel_job, pause_job, take_alert_target_down),
        *(backfill_flow, hang_a_spawn, hang_a_job),
    )

    def _some_job(self):
        """Pick a scheduled job. Roots of flows are few, so each has three times the weight."""
        jobs = [job for job in self.jobs if job.grids]
        return self._chance.choices(jobs, [3 if job.in_flow else 1 for job in jobs])[0]

    def _for_a_while(self, undo):
        self._world.later(self._chance.uniform(0.05, 1.2), undo)

    def _step(self, seconds):
        self._note_time()
        self._clock.step(seconds)
        self._note_time()

    def _note_time(self):
        now = self._clock.now() - 70 * YEAR * 1000 * self._in_wrong_year
        self.latest_time = max(self.latest_time, now)
        for window in self._commands.values():
            window.earliest, window.latest = min(window.earliest, now), self.latest_time

    def _command(self, job, arguments, on_success=lambda window: None):
        busy = job.name in self._commands or len(self._commands) >= _COMMANDS_AT_ONCE
        if busy or self._in_wrong_year:
            return False

        def exited(succeeded):
            self._note_time()
            window = self._commands.pop(job.name)
            if succeeded:
                on_success(window)

        self._commands[job.name] = Window(self._clock.now(), self._clock.now())
        self._world.command(arguments, exited)
        return True
