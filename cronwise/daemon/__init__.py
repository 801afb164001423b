"""The event loop, and the daemon that uses it to admit slots and give runs to a runner."""
