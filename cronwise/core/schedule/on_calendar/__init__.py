"""The calendar expressions of systemd timers."""
