"""Claiming queued runs for a runner. The claim is committed before the runner hears of it."""

from cronwise.core.durations import SECOND, to_seconds
from cronwise.core.instants import format_instant
from cronwise.core.run import Outcome, Status, traceparent
from cronwise.core.shell import is_posix_shell
from cronwise.core.spec import JobSpec, decode_spec
from cronwise.operations.endings import finish, move_on
from cronwise.operations.workspace import Workspace
from cronwise.runner.orders import RUN_KEY_VARIABLE, Start
from cronwise.store.queue import Ready

_ERRAND_LOG_CAP = 8000


def claim(space: Workspace, runs: list[Ready], runner: str, now: int) -> list[Start]:
    """Call in a transaction, and send the orders only once it has committed."""
    store, orders = space.store, []
    for run in runs:
        try:
            spec = decode_spec(run.definition)
        except ValueError:
            outcome = Outcome(Status.FAILED, now, "the job's definition cannot be read")
            finish(store, space.run(str(run.id)), outcome, now)
            move_on(store, run.job_id, run.job, now)
            continue
        store.queue.claim(run.id, runner, now)
        lateness = None if run.due_at is None else to_seconds(max(0, now - run.due_at))
        store.events.add(
            now, "run.started", run.job_id, run.job, run.id, attempt=run.attempt, lateness=lateness
        )
        log_folder, cap = space.home.job_logs(run.job_id), space.config.max_log_size
        orders.append(_order(run.id, spec, run_facts(space, run), log_folder, cap))
    return orders


def run_facts(space: Workspace, run: Ready) -> dict[str, str]:
    return {
        "CRONWISE_JOB": run.job,
        "CRONWISE_RUN_ID": str(run.id),
        "CRONWISE_ATTEMPT": str(run.attempt),
        "CRONWISE_SCHEDULED_AT": format_instant(run.slot),
        RUN_KEY_VARIABLE: f"{space.store.instance}-{run.job_id}-{run.origin}-{run.slot}",
        "TRACEPARENT": traceparent(run.trace, run.id),
    }


def errand_order(
    space: Workspace, number: int, spec: JobSpec, line: str, facts: dict[str, str], timeout: int
) -> Start:
    """A shell line in the job's setting: its folder, account and variables.

    It starts without those that are missing, since they should fail the job, and be heard of.
    """
    shell = spec.shell if is_posix_shell(spec.shell) else JobSpec.shell
    spec = spec.but(command=line, shell=shell, stdin=None, mail_to=None)
    spec = spec.but(timeout=timeout, kill_after=SECOND)
    return _order(number, spec, facts, space.home.errand_logs, _ERRAND_LOG_CAP)._replace(
        lenient=True
    )


def _order(number: int, spec: JobSpec, facts: dict[str, str], log_folder: str, cap: int) -> Start:
    cwd = spec.cwd or "/"
    return Start(
        run=number,
        argv=[spec.shell, "-c", spec.command],
        cwd=cwd,
        env={"PWD": cwd} | spec.env | facts,
        stdin=spec.stdin,
        timeout=spec.timeout,
        kill_after=spec.kill_after,
        log_folder=log_folder,
        log_cap=cap,
        base_env=spec.base_env,
        user=spec.user,
        mail_to=spec.mail_to,
        mail_on=spec.mail_on,
        env_file=spec.env_file,
        secrets=spec.secret,
    )
