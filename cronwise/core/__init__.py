"""The rules of scheduling, as pure functions: no clock, database or process."""
