"""The dashboard. Each page works without its script, which only keeps it fresh."""
