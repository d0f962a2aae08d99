\builtin . "$CLAUDE_CODEX_ENVIRONMENT_SCRIPT" || \builtin exit 126
