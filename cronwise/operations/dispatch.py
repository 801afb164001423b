"""Claiming queued runs for a runner. The claim is committed before the runner hears of it."""

from cronwise.core.instants import format_instant
from cronwise.core.run import Outcome, Status
from cronwise.core.spec import JobSpec, decode_spec
from cronwise.operations.endings import finish, move_on
from cronwise.operations.workspace import Workspace
from cronwise.runner.orders import RUN_KEY_VARIABLE, Start
from cronwise.store.queue import Ready


def claim(space: Workspace, runs: list[Ready], runner: str, now: int) -> list[Start]:
    """Call in a transaction, and send the orders only once it has committed."""
    store, orders = space.store, []
    for run in runs:
        try:
            spec = decode_spec(run.definition)
        except ValueError:
            outcome = Outcome(Status.FAILED, now, "the job's definition cannot be read")
            finish(store, space.run(str(run.id)), outcome)
            move_on(store, run.job_id, run.job, now)
            continue
        store.queue.claim(run.id, runner, now)
        store.events.add(now, "run.started", run.job_id, run.job, run.id)
        orders.append(_order(space, run, spec))
    return orders


def _order(space: Workspace, run: Ready, spec: JobSpec) -> Start:
    facts = {
        "CRONWISE_JOB": run.job,
        "CRONWISE_RUN_ID": str(run.id),
        "CRONWISE_ATTEMPT": str(run.attempt),
        "CRONWISE_SCHEDULED_AT": format_instant(run.slot),
        RUN_KEY_VARIABLE: f"{space.store.instance}-{run.job_id}-{run.origin}-{run.slot}",
    }
    cwd = spec.cwd or "/"
    return Start(
        run=run.id,
        argv=[spec.shell, "-c", spec.command],
        cwd=cwd,
        env={"PWD": cwd} | spec.env | facts,
        stdin=spec.stdin,
        timeout=spec.timeout,
        kill_after=spec.kill_after,
        log_folder=space.home.job_logs(run.job_id),
        log_cap=space.config.max_log_size,
        base_env=spec.base_env,
        user=spec.user,
        mail_to=spec.mail_to,
        mail_on=spec.mail_on,
    )
