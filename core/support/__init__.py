"""Code that only plugins use. Only `claude_codex.core.api` imports it."""
