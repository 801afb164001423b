"""What cronwise asks of the machine: folders, settings, locks, processes and its zone."""
