"""Gives the agent the parts of a thread's stored history that its context lacks.

If the agent has no transcript, that is the whole conversation. Otherwise it is the messages that an
interrupt or a crash left undelivered, and the user's shell commands.
"""

from dataclasses import dataclass

from pydantic import Field

from claude_codex.core.api import App, BaseSettings, Json, Message, Session, Thread, Turn, hookimpl
from claude_codex.plugins.recap import formatting

REBUILT_NOTICE = (
    "The agent's own record of this thread was not available, so its memory was rebuilt from the "
    "thread's history. It may lack details, such as what its tools returned."
)
REPAIRED_NOTICE = (
    "The agent's own record of this thread lacked the latest turns, so they were rebuilt from the "
    "thread's history. It may lack details, such as what its tools returned in them."
)


class Settings(BaseSettings):
    recap_max_chars: int = Field(
        120_000, ge=1000, description="The most history, in characters, that a recap retells."
    )


@dataclass
class _ForkOrigin:
    """The thread and turn that store the history of an ephemeral fork."""

    source: Thread | None = None
    turn_id: str | None = None


class _DeliveredMessageIds(set[str]):
    """The ids of a turn's messages that were sent to the agent."""

    recap: tuple[Session, Message] | None = None
    """The session that received a recap, and the message that carried it."""
    state_before_rebuild: tuple[Json | None, bool] | None = None
    """The thread's ``checkpoint`` and ``branched``, if the recap rebuilds the agent's context."""


@hookimpl
def thread_forked(thread: Thread, source: Thread) -> None:
    if thread.ephemeral:
        origin = thread.stash[_ForkOrigin]
        origin.source, origin.turn_id = source, thread.last_turn_id


@hookimpl(trylast=True)
async def turn_input(app: App, turn: Turn, message: Message, session: Session) -> None:
    delivered, thread = turn.stash[_DeliveredMessageIds], turn.thread
    if (
        turn.previous_id
        and not delivered
        and (text := await _build_recap(app, session, turn.previous_id))
    ):
        message.context.insert(0, text)
        delivered.recap = session, message
        if not session.has_context:
            delivered.state_before_rebuild = thread.checkpoint, thread.branched
            if thread.checkpoint and not thread.internal:
                turn.notice(REPAIRED_NOTICE if session.retained_turn_id else REBUILT_NOTICE)
    delivered.add(message.id)


@hookimpl
async def turn_completing(app: App, turn: Turn) -> None:
    thread = turn.thread
    delivered = turn.stash[_DeliveredMessageIds]
    unsent_ids = [message.id for message in turn.messages if message.id not in delivered]
    is_up_to_date = delivered and not (
        delivered.recap and delivered.recap[0].has_missed_context(delivered.recap[1])
    )
    if turn.status == "completed" and delivered:
        formatting.UNSENT_KEY.pop(thread)
    elif not turn.thread.parent_id and (
        ids := unsent_ids if is_up_to_date else [turn.id, *unsent_ids]
    ):
        formatting.UNSENT_KEY.set(thread, [*formatting.UNSENT_KEY.get(thread, []), *ids])
    if (
        delivered.state_before_rebuild
        and not is_up_to_date
        and turn.checkpoint != delivered.state_before_rebuild[0]
    ):
        # The agent got the message without its recap, so the next turn must rebuild again.
        thread.checkpoint, thread.branched = delivered.state_before_rebuild
        turn.checkpoint = thread.checkpoint
        await app.sessions.close(thread)


async def _build_recap(app: App, session: Session, turn_id: str) -> str | None:
    thread, limit = session.thread, app.env.of(Settings).recap_max_chars
    if session.has_context:
        if thread.ephemeral or _is_fully_delivered(thread.last_turn):
            return None
        return await formatting.build_missed_recap(app, session, turn_id, limit)
    origin = thread.stash[_ForkOrigin]
    source, last_turn_id = origin.source or thread, origin.turn_id or turn_id
    if (
        thread.turn
        and not thread.internal
        and await formatting.has_recent_withheld_message(app, source, last_turn_id)
    ):
        thread.turn.notice(formatting.WITHHELD)
    return await formatting.build_full_recap(
        app, source, last_turn_id, limit, session.retained_turn_id
    )


def _is_fully_delivered(turn: Turn | None) -> bool:
    """Detect the common case, which needs no database query."""
    if turn is None or turn.status != "completed" or not turn.stash[_DeliveredMessageIds]:
        return False
    return not any(map(formatting.is_user_shell_command, turn.items))
