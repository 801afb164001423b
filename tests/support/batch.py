"""Many commands in one process, since starting Python costs far more than most of them do."""

import json
import os
import runpy
import shlex
import subprocess
import sys
import tempfile


def batch(product, *lines):
    """Runs each line as the arguments of a command that must succeed. Returns what each printed."""
    done = subprocess.run(
        [sys.executable, "-P", __file__, *lines],
        env=product.env,
        cwd=product.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _printed_by(line):
    with tempfile.TemporaryFile() as output:
        os.dup2(output.fileno(), 1)
        sys.argv = ["cronwise", *shlex.split(line)]
        try:
            runpy.run_module("cronwise", run_name="__main__")
        except SystemExit as end:
            if end.code and (sys.argv[1], end.code) != ("status", 3):  # No daemon is running.
                sys.exit(f"`cronwise {line}` exited with {end.code}")
        sys.stdout.flush()
        output.seek(0)
        return output.read().decode()


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "w") as answer:
        json.dump([_printed_by(line) for line in sys.argv[1:]], answer)
