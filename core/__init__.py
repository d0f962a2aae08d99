"""Transport, threads, turns and hooks. Plugins import `claude_codex.core.api` alone."""
