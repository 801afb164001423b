"""Reading a systemd timer, with its service and drop-ins, as a job."""
