"""Reports on what has happened and what is wrong."""
