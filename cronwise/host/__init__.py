"""Access to the machine: folders, settings, locks, processes and the time zone."""
