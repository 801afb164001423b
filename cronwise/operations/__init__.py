"""What a user or the daemon can do. Operations return data and print nothing."""
