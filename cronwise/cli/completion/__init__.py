"""Completion scripts. Each is a fixed template plus tables generated from the reference."""
