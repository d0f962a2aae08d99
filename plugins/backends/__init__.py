"""The agent backends. `CLAUDE_CODEX_RUNTIME_TYPE` selects one."""
