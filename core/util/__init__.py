"""Helpers that depend on no service."""
