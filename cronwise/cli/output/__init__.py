"""Writing tables, colours and reports to a terminal or a pipe."""
