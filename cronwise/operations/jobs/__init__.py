"""Adding, changing, pausing and removing jobs."""
