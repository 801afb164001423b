"""The life cycle of a run, from its admission to its end."""
