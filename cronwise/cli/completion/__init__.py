"""Completion scripts: for each shell, a fixed part and tables made from the reference."""
