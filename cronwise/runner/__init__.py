"""The small process that owns the jobs, and the files through which others follow it."""
