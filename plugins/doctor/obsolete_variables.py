"""The TypeScript adapter's variables that have no effect here, with reasons for the manual."""

_MANAGED_BRIDGES_REASON = "The server starts bridges itself, on free ports"
_THREAD_BRIDGE_REASON = "A managed bridge takes its thread's model and directory"

OBSOLETE_VARIABLES = {
    "ADAPTER": "`claude-codex install` writes the program's path into the shim",
    "BACKGROUND_IDLE_MS": "A process with background work is never ended as idle",
    "LIVE_FILE_CHANGES": "File changes always stream; a client can opt out of that notification",
    "REAP_ORPHANED_CLI": "A server's processes always end with it, also after SIGKILL",
    "WS_ALLOW_UNAUTHENTICATED": "A listener beyond loopback always needs a token",
    "HTTP_INTERRUPT_RAW": "An interrupt always reaches agentapi",
    "MODE_COMMAND": _MANAGED_BRIDGES_REASON,
    "STATE_DIR": _MANAGED_BRIDGES_REASON,
    "BRIDGE_PORT_START": _MANAGED_BRIDGES_REASON,
    "BRIDGE_PORT_END": _MANAGED_BRIDGES_REASON,
    "BRIDGE_MODEL": _THREAD_BRIDGE_REASON,
    "BRIDGE_CWD": _THREAD_BRIDGE_REASON,
    "CLAUDE_P_RESUME": "Follow-ups always remember",
    "CLAUDE_P_STOP_TIMEOUT_RETRIES": "Running a prompt again would repeat what it did",
    "CLAUDE_P_SKIP_PERMISSIONS": "The thread's permissions decide",
}
