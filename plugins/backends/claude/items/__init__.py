"""Converts tool calls, edits, to-do lists and hook runs to protocol items."""
