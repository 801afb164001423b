"""A cron replacement that accounts for every run. Its interface is the `cronwise` command."""

__version__ = "0.2.0"
