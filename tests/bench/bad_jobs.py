"""The jobs and systems that the section `isolation` runs a healthy job beside."""

import subprocess
import time
from functools import partial

from bench.stage import iso
from support.dead_mount import dead_mount
from support.waiting import need

LACKING = {
    "memfd_create": "int memfd_create(const char *n, unsigned f) { errno = ENOSYS; return -1; }",
    "posix_fallocate": "int posix_fallocate(int d, long o, long n) { return EOPNOTSUPP; }\n"
    "int posix_fallocate64(int d, long o, long n) { return EOPNOTSUPP; }",
}


def on_a_dead_mount(scene, flag, file):
    with dead_mount(scene.cronwise) as mount:
        (mount.path / "busy.ics").write_text("BEGIN:VCALENDAR\nEND:VCALENDAR\n")
        options = (flag, mount.path / file, "--every", "1s", "--timeout", "2s")
        scene.cronwise("add", "stuck", *options, "true")
        mount.hang()
        scene.serve()
        scene.watch_a_while(f"its {flag} hangs")


def account_lookup(scene):
    with dead_mount(scene.cronwise) as mount:
        scene.cronwise(
            "add", "stuck", "--user", "nobody", "--every", "1s", "--timeout", "2s", "true"
        )
        scene.serve()
        mount.hang("/etc/passwd")
        scene.watch_a_while("/etc/passwd hangs")


def hung_lines(scene):
    """Two imported lines, made faster so that they would fill the pool in two seconds."""
    scene.write("crontab", ["* * * * * sleep 600", "* * * * * sleep 601"])
    scene.cronwise("import", "crontab")
    for job in scene.cronwise.json("list"):
        if job["name"] != "tick":
            scene.cronwise("edit", job["name"], "--every", "250ms")
    scene.serve()
    scene.watch_a_while("two never end")


def hung_conditions(scene):
    scene.cronwise("edit", "tick", "--when", "true")
    scene.cronwise("add", "stuck", "--cron", "@yearly", "--when", "sleep 600", "true")
    scene.serve()
    span = ("--from", "2000-01-01", "--to", "2020-01-01", "--parallel", "16")
    scene.cronwise("backfill", "stuck", *span)
    scene.watch_a_while("16 checks of --when hang")


def lacking(scene, function):
    """A preloaded library makes the function fail as it does on a system without it."""
    library, source = scene.cronwise.scratch / "lacking.so", LACKING[function]
    compiler = [need("cc"), "-shared", "-fPIC", "-include", "errno.h", "-xc", "-o", library, "-"]
    subprocess.run(compiler, input=source.encode(), check=True)
    needs = ("--stdin", "text", "--secret", "WORD=cmd:echo hidden")
    scene.cronwise("add", "other", "--every", "1s", *needs, "cat >> inputs; echo >> inputs")
    scene.serve(env={"LD_PRELOAD": str(library)})
    scene.watch_a_while("it fails")
    assert scene.cronwise.lines("inputs")


def pruning(scene):
    """With so little history kept, pruning goes on from the start."""
    scene.cronwise.configure("keep_runs = 5")
    scene.serve()
    begin = int(time.time()) + 2
    jobs = [{"every": 0.25, "start": iso(begin + (n + 0.5) / 400)} for n in range(100)]
    scene.cronwise.apply(jobs, "echo output")
    scene.watch_a_while("400 runs a second", seconds=12)


SITUATIONS = {
    "mount-cwd": partial(on_a_dead_mount, flag="--cwd", file=""),
    "mount-program": partial(on_a_dead_mount, flag="--shell", file="sh"),
    "mount-env": partial(on_a_dead_mount, flag="--env-file", file="env"),
    "mount-calendar": partial(on_a_dead_mount, flag="--avoid", file="busy.ics"),
    "mount-account": account_lookup,
    "hung-lines": hung_lines,
    "hung-conditions": hung_conditions,
    **{function: partial(lacking, function=function) for function in LACKING},
    "pruning": pruning,
}
