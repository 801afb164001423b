"""The dashboard. Each page works without JavaScript, which is only used to refresh it."""
