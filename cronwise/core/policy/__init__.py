"""The scheduler's decisions, as functions without I/O. Start at `catch_up.py`."""
