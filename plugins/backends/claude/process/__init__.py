"""Starts a Claude Code process and exchanges stream-json frames with it."""
