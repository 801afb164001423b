"""Starting, stopping, retrying and following runs."""
