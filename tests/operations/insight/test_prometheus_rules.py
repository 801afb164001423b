"""The manual's alerting rules, run by promtool on metrics that cronwise really printed."""

import json
import re
import subprocess
from contextlib import closing
from pathlib import Path

from cronwise.core.model.health import Fault
from cronwise.host.daemon_lock import DaemonLock
from cronwise.operations.insight.prometheus import prometheus_text
from cronwise.operations.jobs.lifecycle import cancel_jobs
from support.rig import Rig
from support.waiting import need, wait_for

PAGE = (Path(__file__).parents[3] / "docs/how-to/monitor.md").read_text()
RULES = re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1]
MINUTES = 40


def scraped(rig, instance="a", minutes=MINUTES, is_refreshed=True):
    """The present metrics as series that begin now, which promtool calls time 0."""
    series = []
    for name, labels, text in re.findall(
        r"(?m)^(\w+)(?:{(.*)})? (\S+)$", prometheus_text(rig.space)
    ):
        value = float(text) - rig.now / 1000 * name.endswith("timestamp_seconds")
        step = 60 if is_refreshed and name == "cronwise_metrics_timestamp_seconds" else 0
        values = f"{value:.0f}+{step}x{minutes}"
        series.append({"series": f'{name}{{instance="{instance}",{labels}}}', "values": values})
    return series


def case(name, series, *alerts):
    """Exactly these alerts must be firing at the end."""
    samples = [{"labels": f'{{alertname="Cronwise{alert}"}}', "value": 1} for alert in alerts]
    firing = 'group by (alertname) (ALERTS{alertstate="firing"})'
    check = {"expr": firing, "eval_time": f"{MINUTES}m", "exp_samples": samples}
    return {"name": name, "interval": "1m", "input_series": series, "promql_expr_test": [check]}


def cases(rig):
    name, cron = re.search(r"cronwise add (\w+) --cron '(.*?)'", PAGE).groups()
    rig.add(name, cron=cron)
    with closing(DaemonLock(rig.home)) as lock:
        lock.announce({"pid": 1})
        yield case("no success yet", scraped(rig), "BackupStale")
        rig.live("3h")
        yield case("healthy", scraped(rig))
        yield case("metrics fails", scraped(rig, is_refreshed=False), "MetricsStale")
        yield case("never scraped", [], "MetricsAbsent", "BackupMissing")
        yield case("one of two is gone", scraped(rig) + scraped(rig, "b", 10), "MetricsVanished")
        lock.beat(Fault.RUNNER_STUCK)
        yield case("stuck", scraped(rig), "Unhealthy")
    yield case("down", scraped(rig), "Unhealthy")
    with closing(DaemonLock(rig.home)) as lock:
        lock.announce({"pid": 1})
        rig.edit(name, on_failure="false")
        for _ in range(3):
            rig.live("1d", finishing=False)
            rig.finish(exit_code=1)
            rig.end_tasks(exit_code=1)
        yield case("failing", scraped(rig), "JobFailing", "BackupStale", "AlertsStuck")
        cancel_jobs(rig.space, [name], kill=False)
        rig.live("1h")
        wait_for(lambda: not rig.end_tasks(), "the alerts to be delivered")
        yield case("cancelled", scraped(rig), "BackupMissing")


def test_each_rule_fires_exactly_when_it_should(tmp_path):
    promtool = need("promtool")
    with closing(Rig(tmp_path / "rig")) as rig:
        tests = list(cases(rig))
    assert all(alert in json.dumps(tests) for alert in re.findall(r"alert: (\w+)", RULES))
    (tmp_path / "rules.yml").write_text(RULES)
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": tests}))
    command = [promtool, "test", "rules", "test.yml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
