"""Which events raise an alert, the outbox, and the senders, which run in their own process."""
