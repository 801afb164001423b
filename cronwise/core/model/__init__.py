"""The records that the rest of the code passes around: runs, causes, events and limits."""
