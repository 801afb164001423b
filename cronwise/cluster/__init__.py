"""A cluster's daemon and worker. No other process imports this, as it needs an optional extra."""
