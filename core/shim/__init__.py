"""The ``codex`` shell script that clients run, and the settings file that it sources."""

PASSTHROUGH_VARIABLES = {"CLAUDE_CODEX_ROUTE": "codex", "CLAUDE_CODEX_RUNTIME_ENV": "/dev/null"}
"""For a call of the real Codex, which may be a version manager's wrapper that runs the shim."""
