import os
from contextlib import closing
from itertools import islice

import pytest

from cronwise.background.retention import prune
from cronwise.host.config import Unset
from cronwise.runner.logs import LogWriter
from support.rig import Rig


def count(rig, table):
    return rig.space.store._db.value(f"SELECT count(*) FROM {table}")


def run_with_output(rig, times, size):
    for _ in range(times):
        rig.live("1m", finishing=False)
        for order in list(rig.running.values()):
            log = LogWriter(order.log_folder, order.run, order.log_cap)
            log.write(b"x" * size)
            rig.end(order.run, exit_code=0, output_size=size, log_size=size)
        rig.step()


def logged_runs(rig, job):
    names = os.listdir(rig.home.job_logs(rig.space.job(job).id))
    return sorted(int(name.partition(".")[0]) for name in names)


def test_only_the_newest_runs_keep_their_rows_logs_and_events(rig):
    rig.configure(keep_runs=3)
    rig.add("job", every="1m")
    run_with_output(rig, times=250, size=10)
    rig.prune()
    assert [run.id for run in rig.runs("job")] == logged_runs(rig, "job") == [248, 249, 250]
    assert {event.run_id for event in rig.events()} == {None, 248, 249, 250}


def test_a_lowered_limit_applies_to_old_history(rig):
    rig.add("job", every="1m")
    rig.live("10m")
    rig.prune()
    rig.configure(keep_runs=2)
    rig.prune()
    assert len(rig.runs("job")) == 2


def test_unfinished_runs_are_never_pruned(rig):
    rig.configure(keep_runs=1, keep_days=1)
    rig.add("job", every="1d", overlap="queue")
    rig.live("5d", finishing=False)
    rig.prune()
    assert [run.status for run in rig.runs("job")] == ["running"] + ["queued"] * 4


def test_the_last_run_outlives_keep_days_and_the_cursor_outlives_history(rig):
    rig.configure(keep_days=2)
    rig.add("job", cron="0 1,2,3 4 1 *", catch_up="all")
    rig.live("5d")
    rig.prune()
    rig.restart()
    rig.live("1h")
    assert rig.story("job") == [("succeeded", "2027-01-04T03:00:00Z", 1)]
    assert len(rig.started) == 3


def test_the_total_size_of_logs_costs_the_oldest_their_output_but_not_their_rows(rig):
    rig.configure(max_total_log_size=3 * 4096 + 500)
    rig.add("job", every="1m")
    run_with_output(rig, times=10, size=1000)
    rig.prune()
    assert logged_runs(rig, "job") == [8, 9, 10]
    assert len(rig.runs("job")) == 10


def test_only_revisions_that_a_run_names_or_undo_can_reach_are_kept(rig):
    rig.add("job", every="1m")
    rig.live("1m")
    for number in range(30):
        rig.edit("job", command=f"echo {number}")
    rig.prune()
    assert count(rig, "revisions") == 22  # The run's, the current one, and 20 before it.


def test_a_chatty_job_does_not_evict_a_quiet_ones_only_log(rig):
    rig.configure(max_total_log_size=3 * 4096 + 500)
    rig.add("quiet", **{"in": "1m"})
    rig.add("chatty", every="1m")
    run_with_output(rig, times=10, size=1000)
    rig.prune()
    assert (len(logged_runs(rig, "quiet")), len(logged_runs(rig, "chatty"))) == (1, 2)


def test_skipped_rows_do_not_push_out_the_last_real_run(rig):
    rig.configure(keep_runs=1)
    rig.add("job", every="1m")
    rig.live("3m", finishing=False)
    rig.finish()
    rig.prune()
    assert [run.status for run in rig.runs("job")] == ["succeeded", "skipped"]


def test_a_log_folder_that_cannot_be_read_does_not_stop_pruning(rig):
    rig.configure(keep_runs=1)
    job = rig.add("job", every="1m")
    run_with_output(rig, times=3, size=10)
    os.rename(rig.home.job_logs(job.id), f"{rig.home.logs}/aside")
    os.symlink(rig.home.job_logs(job.id), rig.home.job_logs(job.id))  # Unreadable even to root.
    rig.prune()
    assert len(rig.runs("job")) == 1


def test_a_sweep_that_is_given_up_at_any_step_loses_no_job(rig):
    rig.configure(keep_runs=2)
    for number in range(12):
        rig.add(f"job-{number}", every="1m")
    rig.live("30m")
    for steps in (1, 3):
        list(islice(prune(rig.space), steps))
    assert 24 < count(rig, "runs") < 360
    rig.prune()
    assert count(rig, "runs") == 24


def test_a_sweep_ends_though_logs_keep_passing_their_limit(rig):
    rig.configure(keep_runs=2, max_total_log_size=6000)
    rig.add("job", every="1m")
    run_with_output(rig, times=5, size=1000)
    for steps, _ in enumerate(prune(rig.space)):
        assert steps < 10
        run_with_output(rig, times=1, size=1000)


def test_a_small_log_counts_as_the_block_that_it_uses(rig):
    rig.configure(max_total_log_size=10_000)
    rig.add("job", every="1m")
    run_with_output(rig, times=10, size=1)
    rig.prune()
    assert logged_runs(rig, "job") == [9, 10]
    assert rig.space.store.pruning.total_log_size() == 2 * 4096


def test_every_piece_of_a_capped_log_is_deleted(rig):
    rig.configure(keep_runs=1, max_log_size=1000)
    rig.add("job", every="1m")
    run_with_output(rig, times=3, size=900)
    rig.prune()
    assert set(logged_runs(rig, "job")) == {3}


def test_empty_log_folders_are_removed_and_made_again_when_needed(rig):
    rig.configure(keep_runs=1)
    job = rig.add("job", every="1m")
    run_with_output(rig, times=1, size=10)
    rig.live("1m")
    list(prune(rig.space, by_age=False))
    assert not os.path.exists(rig.home.job_logs(job.id))
    os.mkdir(rig.home.job_logs(77))
    run_with_output(rig, times=1, size=10)
    rig.prune()
    assert os.listdir(rig.home.logs) == [str(job.id)]


@pytest.mark.sqlite_only
def test_no_step_grows_with_the_number_of_rows_that_are_kept(tmp_path):
    def longest_step(jobs):
        with closing(Rig(tmp_path / str(jobs), keep_days=1, keep_done=10**12)) as rig:
            rig.apply({f"job-{n}": {"at": "2027-01-04T00:01:00Z"} for n in range(jobs)})
            rig.jump("1m")
            rig.configure(workers=1000, max_total_log_size=4096 * (jobs - 1))
            rig.step()
            while rig.running:
                rig.finish(exit_code=0, log_size=1)
            rig.live("3d")
            counts, db = [0], rig.space.store._db
            db.execute("UPDATE meta SET value = 0 WHERE key = 'observed'")
            db._connection.set_progress_handler(lambda: counts.append(counts.pop() + 1), 100)
            for _ in prune(rig.space):
                counts.append(0)
            return max(counts)

    assert longest_step(1000) < 1.5 * longest_step(500)


@pytest.mark.sqlite_only
def test_commits_between_the_steps_wait_for_the_disk_again(rig):
    rig.add("job", every="1m")
    rig.live("2m")
    assert {rig.space.store._db.value("PRAGMA synchronous") for _ in prune(rig.space)} == {2}


def test_unless_keep_runs_is_set_three_days_are_kept_up_to_a_cap(rig, monkeypatch):
    monkeypatch.setattr("cronwise.background.history_limits.MOST_RECENT_RUNS", 18)
    rig.configure(keep_runs=Unset(5))
    rig.add("rare", every="1d")
    rig.add("often", every="6h")
    rig.add("flood", every="3h")
    rig.add("by-count", every="6h", keep_runs=2)
    rig.add("by-days", every="12h", keep_days=6)
    names = ("rare", "often", "flood", "by-count", "by-days")
    rig.live("7d1h")
    rig.prune()
    assert [len(rig.runs(name)) for name in names] == [5, 12, 18, 2, 12]
    rig.configure(keep_runs=5)
    rig.prune()
    assert [len(rig.runs(name)) for name in names] == [5, 5, 5, 2, 5]


def test_the_options_of_a_job_replace_the_settings_in_both_directions(rig):
    rig.configure(keep_runs=4, keep_days=3)
    jobs = {"plain": {}, "longer": {"keep_days": 9, "keep_runs": 5}, "shorter": {"keep_days": 2}}
    for name, options in jobs.items():
        rig.add(name, cron="0 12 4-9 1 *", **options)
    rig.live("6d")
    rig.prune()
    assert [len(rig.runs(name)) for name in jobs] == [3, 5, 2]
    rig.live("1d")  # No job runs, so only age prunes.
    rig.prune()
    assert [len(rig.runs(name)) for name in jobs] == [2, 5, 1]
