"""Outside calendars, whose events `--avoid` keeps jobs away from."""
