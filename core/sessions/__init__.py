"""Backends, and the pool of their sessions."""
