"""Bins, counts and the measures on them. Pure: no I/O and no clock."""
