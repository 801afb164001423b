"""The `cronwise` command."""

import atexit
import gc
import os
import sys

import cronwise


def main() -> int:
    if sys.platform != "linux":
        return _on_another_system(sys.argv[1:])
    # Shell completion calls this on each Tab, so it must not wait for typer to load.
    if sys.argv[1:2] == ["__words"]:
        return _complete(sys.argv[2:4])
    # Imports leave no garbage to look for, and a search among 100,000 new jobs takes seconds.
    gc.set_threshold(100_000)
    status: int | None = None
    atexit.register(lambda: _exit_at_once(status))  # The first to be registered runs last.
    from cronwise.cli.app import run

    through_link = sys.argv[0].rpartition("/")[2] == "crontab"
    status = run(["crontab"] * through_link + sys.argv[1:])
    return status


def _exit_at_once(status: int | None) -> None:
    """Python would go on to take every module apart, only to free its memory."""
    if status is None:
        return  # An exception ended the command.
    try:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
    except OSError:
        status = status or 1  # Output was lost.
    os._exit(status)


def _complete(arguments: list[str]) -> int:
    from cronwise.core.errors import CronwiseError
    from cronwise.host.home_owner import other_owner
    from cronwise.operations.completion import completion_words

    if owner := other_owner():
        from cronwise.host.acting_as_owner import become

        try:
            become(owner)
        except CronwiseError:
            return 0  # Completion stays silent, whatever is wrong.
    sys.stdout.writelines(f"{word}\n" for word in completion_words(*arguments))
    return 0


def _on_another_system(arguments: list[str]) -> int:
    """Almost none of our modules can even be imported there."""
    refusal = f"cronwise runs only on Linux, and this system is {sys.platform}."
    if arguments[:1] in (["--version"], ["-V"]):
        print(f"cronwise {cronwise.__version__}")
    elif arguments[:1] in (["--help"], ["-h"], ["help"]):
        print(f"cronwise is a cron replacement that accounts for every run.\n{refusal}")
    else:
        print(f"{refusal} Use a Linux container or virtual machine.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
