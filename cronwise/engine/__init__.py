"""What turns due times into runs, and results into history. Start at `scheduler.py`."""
