"""Threads: their lifecycle, options and stored history."""
