import pytest

from claude_codex.plugins.backends.claude.conversation.run_state import (
    RunEvent,
    RunState,
    get_next_state,
)

TABLE = """
                     IDLE       RESUMING   ACTIVE     REJECTING  ADOPTED
INIT_WITHOUT_TURN    RESUMING   RESUMING   RESUMING   RESUMING   RESUMING
RUN_ACCEPTED         ACTIVE     ACTIVE     ACTIVE     ACTIVE     ACTIVE
RUN_REJECTED         REJECTING  REJECTING  REJECTING  REJECTING  REJECTING
MESSAGE_STARTED      IDLE       RESUMING   ACTIVE     ADOPTED    ADOPTED
RESULT               IDLE       IDLE       IDLE       IDLE       IDLE
RESULT_WITHOUT_TURN  IDLE       IDLE       ACTIVE     REJECTING  ADOPTED
"""
STATE_NAMES, *ROWS = (line.split() for line in TABLE.strip().splitlines())
EXPECTED = {event: dict(zip(STATE_NAMES, states, strict=True)) for event, *states in ROWS}


@pytest.mark.parametrize("event", RunEvent)
@pytest.mark.parametrize("state", RunState)
def test_transition_matches_table(state, event):
    assert get_next_state(state, event).name == EXPECTED[event.name][state.name]
