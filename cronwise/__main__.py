"""The `cronwise` command."""

import sys


def main() -> int:
    # Shell completion calls this on each Tab, so it must not wait for typer to load.
    if sys.argv[1:2] == ["__words"]:
        from cronwise.operations.completion import completion_words

        sys.stdout.writelines(f"{word}\n" for word in completion_words(*sys.argv[2:4]))
        return 0
    from cronwise.cli.app import run

    through_link = sys.argv[0].rpartition("/")[2] == "crontab"
    return run(["crontab"] * through_link + sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
