"""Forecasts of future runs, and the resources and groups that they share."""
