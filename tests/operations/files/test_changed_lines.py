import pytest

from cronwise.host.accounts import own_name
from cronwise.operations.files.crontabs import install_crontab, remove_crontab
from cronwise.operations.files.importing import load_file
from cronwise.operations.files.inputs import Input
from cronwise.operations.files.storing import ImportOptions
from cronwise.operations.jobs.lifecycle import pause_jobs
from support.etc import import_crontab


def bring_in(rig, text, name="tab", dialect="user", prune=True):
    file = Input(name, name, "/", text.encode())
    report = import_crontab(rig.space, file, dialect, {}, None, ImportOptions(prune=prune))
    assert not report.errors
    return report


def daily(text):
    return "".join(
        f"{line}\n" if not line or line[0] in "#@0" else f"@daily {line}\n"
        for line in text.split("\n")
    )


def whenever(release, *tasks):
    mark = f"Whenever generated tasks for: shop at: 2027-01-0{release} 10:00:00 +0000"
    lines = [f"/bin/bash -l -c 'cd /srv/releases/{release} && bundle exec {t}'\n" for t in tasks]
    return "\n".join([f"# Begin {mark}", *lines, f"# End {mark}"])


# The last item has, for each new line, the number of the old line whose job it gets, or else 0.
@pytest.mark.parametrize(
    ("old", "new", "heirs"),
    [
        ("/releases/1/a\n/releases/1/b", "/releases/2/b\n/releases/2/a", [2, 1]),
        ("/releases/1/a\n/releases/1/a", "/releases/2/a\n/releases/2/a", [1, 2]),
        ("/releases/1/a 1\n/releases/1/a 2", "/releases/2/a 2\n/releases/2/a 1", [2, 1]),
        ("/releases/1/a", "@hourly /current/a", [1]),
        ("/t-1/app-1.2/a\n/t-2/app-1.2/a", "/t-2/app-1.3/a\n/t-1/app-1.3/a", [2, 1]),
        ("/app-1/a 1\n/app-1/a 2", "/app-2/a 2\n/app-2/a 1", [2, 1]),
        ("cd /srv/3fa9c01 && python3.11 a", "cd /srv/77b0e2d && python3.12 a", [1]),
        ("@hourly /v1/a\n/v1/a", "/v2/a\n@hourly /v2/a", [2, 1]),
        ("backup --keep 7", "backup --keep 14 -q >/dev/null 2>&1", [1]),
        ("#Ansible: a\nsync x\n#Ansible: b\nsync y", "#Ansible: b\n@hourly sync z", [2]),
        ("#Ansible: a\nbackup.sh", "#Ansible: a\n/opt/backup-db.py all", [1]),
        ("# East\nsync a\n# West\nsync b", "# West\nsync c\n# East\nsync d", [2, 1]),
        ("# East\nsync a", "# East\nsync b && curl ping", [1]),
        ("# East\nsync to a", "# East\n@hourly sync to b", [1]),
        ("sync a # east\nsync b # west", "sync c # west", [2]),
        ("# All\nsync db a\nsync web a", "# All\nsync web b", [2]),
        ("# A\n0 1 * * * a\n# B\n0 2 * * * a", "# B\n0 3 * * * a\n# A\n0 4 * * * a", [2, 1]),
        (whenever(1, "rake a[x]", "rake b[x]"), whenever(2, "rake b[y]", "rake a[y]"), [2, 1]),
        (whenever(1, "rake a", "rake b"), whenever(2, "rake c", "rake b"), [0, 2]),
        ("backup", "purge", [0]),
        ("echo backup", "echo purge", [0]),
        ("ctl --start", "ctl --stop", [0]),
        ("backup db1", "backup db2", [0]),
        ("cd /srv/shop && run", "cd /srv/blog && run", [0]),
        ("/releases/1/a", "/releases/2/b", [0]),
        ("/releases/1/a", "/releases/2/a\n/releases/3/a", [0, 0]),
        ("sync 1\nsync 2", "sync 3\nsync 4", [0, 0]),
        (
            "@hourly sync --shard 1\nsync --shard 2",
            "@hourly sync --shard 1\nsync --shard 3",
            [1, 0],
        ),
        ("# East\nsync 1", "# West\nsync 2", [0]),
        ("# Nightly\nbackup", "# Nightly\npurge", [0]),
        ("#Ansible: a\nbackup", "#Ansible: a\npurge", [0]),
        ("# Nightly\nphp artisan backup", "# Nightly\nphp artisan purge", [0]),
        ("# All\nsync a\nsync b", "# All\nsync c", [0]),
    ],
)
def test_a_changed_line_keeps_its_job_only_if_that_is_clear(rig, old, new, heirs):
    numbers = {each.job.id: n for n, each in enumerate(bring_in(rig, daily(old)).changes, start=1)}
    assert [numbers.get(each.job.id, 0) for each in bring_in(rig, daily(new)).changes] == heirs


@pytest.mark.parametrize("way", ["crontab", "crontab -r", "import", "pipe", "load"])
def test_a_deploy_keeps_what_was_set_by_hand(rig, tmp_path, way):
    def deploy(release):
        text = f"@daily cd /srv/releases/{release} && tidy\n"
        (tmp_path / "tab").write_text(text)
        if way == "crontab -r" and release > 1:
            remove_crontab(rig.space, own_name())
        if way.startswith("crontab"):
            install_crontab(rig.space, own_name(), Input("-", "stdin", "/", text.encode()))
        elif way == "load":
            load_file(rig.space, str(tmp_path / "tab"), None, "/")
        else:
            bring_in(rig, text, "stdin" if way == "pipe" else "tab", prune=False)

    deploy(1)
    rig.edit("tidy", timeout="1h")
    pause_jobs(rig.space, ["tidy"], None)
    deploy(2)
    deploy(3)
    (job,) = rig.space.store.jobs.all(ended_too=True)
    assert (job.name, job.state, job.spec.timeout) == ("tidy", "paused", 3_600_000)
    assert job.spec.command == "cd /srv/releases/3 && tidy"


def test_a_rollback_keeps_the_live_job(rig):
    bring_in(rig, daily("/releases/1/a\n/releases/2/a"))
    bring_in(rig, daily("/releases/2/a"))
    assert bring_in(rig, daily("/releases/1/a")).changes[0].job.name == "a-2"


def test_what_is_lost_is_named(rig):
    bring_in(rig, daily("backup\nother"))
    rig.edit("backup", timeout="1h", on_failure="alert hunter2")
    pause_jobs(rig.space, ["backup"], None)
    (loss,) = (note.message for note in bring_in(rig, daily("purge")).warnings)
    assert all(word in loss for word in ("'backup'", "pause", "--timeout", "--on-failure"))
    assert "hunter2" not in loss and rig.space.job("purge").state == "active"


def test_a_supercronic_line_that_was_stored_as_written_is_the_same_line(rig):
    text = "0 5 */10 * mon rotate\n"
    bring_in(rig, text, "stdin", prune=False)
    (change,) = bring_in(rig, text, "stdin", "supercronic", prune=False).changes
    assert (change.action, change.job.spec.cron) == ("changed", "0 5 1-31/10 * mon")
