"""Work that no job waits for: tasks, observers of events, counters and retention."""
