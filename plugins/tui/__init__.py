"""The real Codex TUI on Claude: the `tui` command, and reports on how `codex` is routed."""
