"""Sending an alert over the network. It is slow, so it happens in a process of its own."""
