"""When a job is due: cron expressions, recurrence rules, intervals and working days."""
