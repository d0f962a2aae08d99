"""Adapts or refuses work according to the capabilities that a backend lacks."""

from claude_codex.core.errors import TurnFailed
from claude_codex.core.permissions.policy import Policy
from claude_codex.core.sessions.backend import Backend, SessionSpec
from claude_codex.core.threads.thread import Thread
from claude_codex.core.turns.message import Message
from claude_codex.core.turns.turn import Turn


def adapt_spec_to_backend(backend: Backend, spec: SessionSpec) -> None:
    """Raise `TurnFailed` if `backend` cannot honor `spec`, and drop tools that it cannot use."""
    if not backend.can_enforce(spec.options.policy):
        raise TurnFailed(
            f"The {backend.label} backend cannot enforce this thread's permissions, so nothing was "
            "run. Choose Full access outside Plan mode, or use the default backend."
        )
    if spec.output_schema is not None and "structured output" in backend.lacks:
        raise TurnFailed(f"The {backend.label} backend cannot keep to an output schema.")
    if "tools" in backend.lacks:
        spec.tools = []


def stop_if_policy_unenforceable(backend: Backend, turn: Turn, current: Policy) -> None:
    """Fail a turn whose permissions were narrowed, if its backend cannot apply the change."""
    requested = turn.options.policy
    if "approvals" in backend.lacks and current.is_unrestricted and not requested.is_unrestricted:
        turn.stop(TurnFailed(f"The {backend.label} backend cannot change permissions in a turn."))


def needs_new_conversation(backend: Backend, thread: Thread) -> bool:
    """Return whether `backend` cannot resume from the thread's checkpoint, and needs a recap."""
    from_other_backend = (thread.checkpoint or {}).get("backend", thread.backend) != thread.backend
    return from_other_backend or (thread.branched and "branching" in backend.lacks)


def adapt_message_to_backend(backend: Backend, turn: Turn, message: Message) -> None:
    """Remove the images if `backend` does not support them, with a notice."""
    if "images" not in backend.lacks:
        return
    for parts in (message.context, message.prompt):
        if len(texts := [part for part in parts if isinstance(part, str)]) < len(parts):
            parts[:] = texts
            turn.notice(f"The {backend.label} backend takes no images, so they were left out.")
