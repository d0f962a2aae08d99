"""The migration that gives stored threads and checkpoints their backend's entry point name."""

_RENAMES = {
    "claude": "agent-sdk-sidecar",
    "codex": "codex-proxy",
    "claude_p": "claude-p",
    "agent_http": "agent-http",
}
_LOCATIONS = (
    ("threads", "record", "$.backend"),
    ("threads", "record", "$.checkpoint.backend"),
    ("turns", "checkpoint", "$.backend"),
)

RENAME_BACKENDS = "".join(
    f"UPDATE {table} SET {column} = json_set({column}, '{path}', '{new}')"
    f" WHERE json_extract({column}, '{path}') = '{old}';\n"
    for table, column, path in _LOCATIONS
    for old, new in _RENAMES.items()
)
