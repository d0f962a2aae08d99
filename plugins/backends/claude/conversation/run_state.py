"""The state machine of a Claude Code run, which lasts from an ``init`` frame to a ``result``."""

from enum import Enum, auto


class RunState(Enum):
    IDLE = auto()
    """No run is in progress."""
    RESUMING = auto()
    """A process that has had no turn began a run, which may never call the model."""
    ACTIVE = auto()
    """The latest turn shows the run."""
    REJECTING = auto()
    """No turn shows the run, and it is being interrupted."""
    ADOPTED = auto()
    """A rejected run consumed a user message before the interrupt, so its tools may run."""


class RunEvent(Enum):
    INIT_WITHOUT_TURN = auto()
    """An ``init`` frame arrived before the session's first turn."""
    RUN_ACCEPTED = auto()
    """The run was assigned to a turn."""
    RUN_REJECTED = auto()
    """The run reports on stopped work, or no turn could be started for it."""
    MESSAGE_STARTED = auto()
    """Claude Code consumed a user message."""
    RESULT = auto()
    RESULT_WITHOUT_TURN = auto()
    """A ``result`` frame arrived before the session's first turn."""


def get_next_state(state: RunState, event: RunEvent) -> RunState:
    match state, event:
        case _, RunEvent.INIT_WITHOUT_TURN:
            return RunState.RESUMING
        case _, RunEvent.RUN_ACCEPTED:
            return RunState.ACTIVE
        case _, RunEvent.RUN_REJECTED:
            return RunState.REJECTING
        case RunState.REJECTING, RunEvent.MESSAGE_STARTED:
            return RunState.ADOPTED
        case (_, RunEvent.RESULT) | (RunState.RESUMING, RunEvent.RESULT_WITHOUT_TURN):
            return RunState.IDLE
    return state
