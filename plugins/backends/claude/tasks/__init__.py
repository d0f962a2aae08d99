"""Tracks subagents, workflows and background commands."""
