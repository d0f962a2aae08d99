"""One package per feature. Each uses only `claude_codex.core.api`."""
