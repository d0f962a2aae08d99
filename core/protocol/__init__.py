"""Codex's wire types and method table, and validation against them."""
