"""Prefect flows and the command line: they only put steps in order."""
