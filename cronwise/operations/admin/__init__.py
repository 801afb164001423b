"""Backups, the systemd service, and the transfer to a cluster."""
