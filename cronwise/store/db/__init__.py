"""The interface to a database, and its implementation on SQLite."""
