"""A job and its definition."""
