"""One run's way from its admission to its end."""
