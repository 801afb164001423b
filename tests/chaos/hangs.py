"""One-time jobs whose runs never end by themselves."""

PREFIX = "hung-"
_COMMON = ["--in=1s", "--timeout=1500ms", "--kill-after=300ms"]


def add_hung_spawn(name, dead_mount):
    return ["add", name, *_COMMON, f"--cwd={dead_mount.path}", "true"]


def add_hung_job(name):
    return ["add", name, *_COMMON, "--env=LD_PRELOAD=", "trap '' TERM; sleep 1000"]


def hang_outlasted_its_timeout(evidence):
    for run in evidence.hung_runs:
        if run["status"] not in ("timed_out", "lost"):
            yield f"run {run['id']} of {run['job']} is {run['status']}"
