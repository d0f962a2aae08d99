"""The `claude-codex` command."""
