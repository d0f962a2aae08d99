"""Turns: their lifecycle, messages and items."""
