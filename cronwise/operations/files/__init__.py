"""Importing, applying and exporting files of jobs."""
