"""What is going to run, and the resources and groups that it shares."""
