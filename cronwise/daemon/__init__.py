"""The long-lived process that admits slots and hands runs to a runner."""
