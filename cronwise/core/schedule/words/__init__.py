"""Schedules in words, such as `weekday at 9`, which are stored as a cron line or a rule."""
