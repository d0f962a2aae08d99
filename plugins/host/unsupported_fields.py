"""Refuses request fields that cannot be applied and that would do harm if they were ignored."""

from claude_codex.core.api import Request, RpcError

# Remedies, by method and field.
UNSUPPORTED_FIELDS = {
    "thread/start": {
        "disableMcp": "Claude Code loads its own MCP servers; disable them in its settings",
        "isolatedDynamicTools": "start an ordinary thread with `dynamicTools`",
    },
    # An ordinary fork would be listed, and would not prevent the deletion of its source.
    "thread/fork": {"attachToSource": "make an ordinary or ephemeral fork"},
    "thread/delete": {"savedSideChatIds": "no thread is attached to another; delete each by id"},
}


def refuse_unsupported_fields(request: Request) -> None:
    for field, remedy in UNSUPPORTED_FIELDS.get(request.method, {}).items():
        if request.params.get(field):
            raise RpcError(f"{field} is not available: {remedy}")
