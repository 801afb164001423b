"""Telling, in plain sentences, what became of one slot of a job. Start at `slots.py`."""
