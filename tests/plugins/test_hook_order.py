"""Pins the call order of the hooks whose built-in implementations depend on each other."""

import pytest

from claude_codex.core.api import hookspecs

pytestmark = pytest.mark.anyio

CLAUDE = "agent-sdk-sidecar"
ALL_OTHERS = "*"
"""Every plugin except those that a constraint puts earlier."""

# Each entry: the plugin called earlier, the plugin called later, and the reason.
CONSTRAINTS = {
    hookspecs.session_configure: [
        ("exec", "model_profiles", "both replace the environment, and the profile's must apply"),
        ("model_profiles", ALL_OTHERS, "it replaces the environment that the others extend"),
        ("claude_project", "skills", "skills reads the final setting_sources"),
        ("claude_project", "setting_support", "the check must see the forwarded settings"),
        ("claude_mcp_servers", "codex_mcp", "codex_mcp ranks its servers against Claude Code's"),
        ("codex_mcp", "mcp_servers", "configured servers override those of the same name"),
        ("mcp_servers", "instructions", "the availability note lists the tools that remain"),
    ],
    hookspecs.turn_input: [
        ("inputs", "workflows", "inputs rewrites the typed text, which would undo /workflows"),
        ("inputs", "helper_turns", "attachments must be in the prompt before it becomes context"),
        (CLAUDE, "recap", "a rejected run must end before the session's context is examined"),
        ("recap", "background", "heartbeats are stripped from the recap too"),
    ],
    hookspecs.next_turn: [
        (CLAUDE, "message_queue", "a follow-up to background work precedes queued messages"),
        ("visualize", "message_queue", "a repair turn must directly follow the faulty reply"),
        ("message_queue", "goals", "an active goal would otherwise starve queued messages"),
    ],
}


async def test_hook_implementations_satisfy_order_constraints(server, scratch, opt_in_env):
    scratch.env.update(opt_in_env)
    await server.start(MODEL_PROFILES='[{"id": "sonnet"}]')

    violations = []
    for spec, constraints in CONSTRAINTS.items():
        order = [impl.plugin_name for impl in server.app.hooks._list_implementations(spec)]
        for earlier, later, reason in constraints:
            predecessors = {first for first, second, _ in constraints if second == earlier}
            successors = set(order) - predecessors if later == ALL_OTHERS else {later}
            if order.index(earlier) > min(map(order.index, successors)):
                violations.append(f"{spec.__name__}: {earlier} must precede {later}: {reason}")

    assert violations == []
