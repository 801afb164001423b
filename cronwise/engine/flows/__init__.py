"""What a change to one run means for the others of its flow. Start at `follow_ups.py`."""
