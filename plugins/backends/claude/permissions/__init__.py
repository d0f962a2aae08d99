"""Applies a thread's permission policy to Claude Code's tool calls and prompts."""
