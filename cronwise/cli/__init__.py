"""The command line. Each command parses its arguments, calls operations and prints the result."""
