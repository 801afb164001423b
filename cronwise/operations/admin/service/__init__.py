"""Running the daemon, the web server and a cluster's worker as systemd services."""
