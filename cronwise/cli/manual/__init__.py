"""The man pages and the command reference, made from the data behind `--help`."""
