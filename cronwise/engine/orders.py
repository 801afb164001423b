"""What a runner is told about a run or a task."""

import json
import os
import sys

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.origin import Origin
from cronwise.core.model.outputs import INPUT_PREFIX, OUTPUT_VARIABLE, Values
from cronwise.core.model.run import traceparent
from cronwise.core.model.task import OrderId
from cronwise.core.shell import is_posix_shell, without_waiting_shell
from cronwise.core.time.durations import SECOND
from cronwise.core.time.instants import format_instant, in_zone
from cronwise.core.time.zones import LOCAL, load_zone, zone_cache
from cronwise.engine.workspace import Workspace
from cronwise.runner.orders import RUN_KEY_VARIABLE, Limits, Start, decode_order
from cronwise.store.queue import Ready
from cronwise.store.values import decode_values

_TASK_LOG_CAP = 8000
_NO_LIMITS = Limits(None, None, None, None)


def run_order(space: Workspace, run: Ready, spec: JobSpec, inputs: Values, runner: str) -> Start:
    facts = run_facts(space, run, spec, inputs)
    facts[OUTPUT_VARIABLE] = _values_file(space, runner, run.id)
    order = _order(run.id, spec, facts, space.home.job_logs(run.job_id), space.config.max_log_size)
    order = with_variables_of(run, order)
    limits = Limits(spec.nice, spec.ionice, spec.memory, spec.cpu)
    return order if limits == _NO_LIMITS else order._replace(limits=limits)


def with_variables_of(run: Ready, order: Start) -> Start:
    """Those of `run --env` take the place of the job's own, wherever the job has them from."""
    if not run.variables:
        return order
    variables = decode_values(run.variables)
    return order._replace(env=order.env | variables, overrides=list(variables))


def _values_file(space: Workspace, runner: str, run_id: int) -> str:
    return f"{space.home.runners}{os.sep}{runner}.{run_id}"


def for_this_worker(space: Workspace, runner: str, job_id: int, encoded: str) -> Start:
    """Decode an order, and replace the daemon's paths in it with this worker's."""
    order = decode_order(encoded.encode())
    assert isinstance(order, Start)
    if OrderId(order.run).is_task:
        return order._replace(log_folder=space.home.task_logs)
    env = order.env | {OUTPUT_VARIABLE: _values_file(space, runner, order.run)}
    return order._replace(env=env, log_folder=space.home.job_logs(job_id))


def run_facts(space: Workspace, run: Ready, spec: JobSpec, inputs: Values) -> dict[str, str]:
    return {
        **{INPUT_PREFIX + key: text for key, text in inputs.items()},
        "CRONWISE_JOB": run.job,
        "CRONWISE_RUN_ID": str(run.id),
        "CRONWISE_ATTEMPT": str(run.attempt),
        **_slot_facts(run.slot, _zone(space, run, spec)),
        RUN_KEY_VARIABLE: f"{space.store.instance}-{run.job_id}-{run.origin}-{run.slot}",
        "TRACEPARENT": traceparent(run.trace, run.id),
    }


@zone_cache(16)  # The runs of a burst share their slot.
def _slot_facts(slot: int, zone: str) -> dict[str, str]:
    day = in_zone(slot, load_zone(zone)).date()
    return {"CRONWISE_SCHEDULED_AT": format_instant(slot), "CRONWISE_DATE": day.isoformat()}


def _zone(space: Workspace, run: Ready, spec: JobSpec) -> str:
    """The zone of the root of the run's flow, or of the outermost flow that it is nested in."""
    source = Origin(run.origin).outermost_job_id
    if source is None and spec.after:
        source = run.root or run.job_id
    if source and (job := space.store.jobs.get(source)):
        return space.zone_of(job)
    return space.system_zone() if spec.tz == LOCAL else spec.tz


def shell_task_order(
    space: Workspace,
    task_id: OrderId,
    spec: JobSpec,
    line: str,
    facts: dict[str, str],
    timeout: int,
) -> Start:
    """An order to run a shell command with the job's folder, account, variables and queue.

    The task starts even if some of those are missing, so that the job's own run reports the error.
    """
    is_a_job = spec.command or spec.flow
    shell = spec.shell if is_posix_shell(spec.shell) else JobSpec.shell
    spec = spec.but(command=line, flow=None, shell=shell, stdin=None, mail_to=None)
    spec = spec.but(timeout=timeout, kill_after=SECOND)
    order = _order(task_id, spec, facts, space.home.task_logs, _TASK_LOG_CAP)
    # A task without a job needs no worker's files, so the daemon's own runner takes it.
    return order._replace(lenient=True, queue=spec.queue if is_a_job else None)


def module_task_order(
    space: Workspace, task_id: OrderId, module: str, message: object, key: str, timeout: int
) -> Start:
    """An order to run a cronwise module. The message goes to stdin, since `ps` shows arguments."""
    facts = {RUN_KEY_VARIABLE: f"{space.store.instance}-{key}"}
    order = shell_task_order(space, task_id, JobSpec(), "", facts, timeout)
    return order._replace(argv=[sys.executable, "-m", module], stdin=json.dumps(message))


def _order(number: int, spec: JobSpec, facts: dict[str, str], log_folder: str, cap: int) -> Start:
    cwd = spec.cwd or "/"
    return Start(
        run=number,
        argv=[spec.shell, "-c", without_waiting_shell(spec.shell, spec.command)],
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
        queue=spec.queue,
    )
