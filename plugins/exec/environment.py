"""The caller's environment, and whether a daemon that has another one can serve it."""

import os
from collections.abc import Mapping

from claude_codex.core.api import CHILD_ID_VARIABLE, App, Json, is_codex_model, matches_variable

OMITTED_VARIABLES = ("_", "OLDPWD", "PWD", "SHLVL", "CLAUDE_CODEX_WS_TOKEN")
"""The server's own token, and what shells change between calls, which would restart the agent."""
SERVER_VARIABLES = ("HOME", "CODEX_HOME", "CODEX_REAL", "CLAUDE_*", "ANTHROPIC_*")
"""What the server reads for itself, such as settings, the default model and Claude's home."""
ROUTE_VARIABLE = "CLAUDE_CODEX_ROUTE"
IGNORED_SERVER_VARIABLES = (
    CHILD_ID_VARIABLE,
    ROUTE_VARIABLE,
    "CLAUDE_CODEX_IDLE_EXIT_MS",
    "CLAUDE_CODEX_WS_*",
)
MODEL_PROFILE_SWITCHES = ("CLAUDE_CODEX_MODEL_PROFILES", "CLAUDE_CODEX_MODEL_PROFILES_FILE")


def decode_variables(encoded: Mapping[str, str]) -> dict[str, str]:
    """Decode names and values that hold one character per byte, since they need not be UTF-8."""
    return {
        os.fsdecode(name.encode("latin-1")): os.fsdecode(value.encode("latin-1"))
        for name, value in encoded.items()
        if name not in OMITTED_VARIABLES
    }


def can_share_server(app: App, variables: Mapping[str, str]) -> bool:
    """Return whether `app` behaves as a server started with `variables` would."""
    return (
        not app.draining
        and app.config.flags.keys() <= {"features"}  # The App always passes some.
        # A model profile derives the agent's environment from the server's.
        and not any(map(app.env.get_switch, MODEL_PROFILE_SWITCHES))
        and _select_server_variables(variables) == _select_server_variables(app.env.variables)
    )


async def has_route_conflict(
    app: App, variables: Mapping[str, str], cwd: str, config: Json
) -> bool:
    """Return whether the caller's model is Codex's and its route differs from that of `app`."""
    if variables.get(ROUTE_VARIABLE) == app.env.variables.get(ROUTE_VARIABLE):
        return False
    configured_model = (await app.config.load_snapshot(cwd, config)).values.get("model")
    model = config.get("model") or await app.backends.get_default_model(configured_model)
    return is_codex_model(str(model))


def _select_server_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in variables.items()
        if matches_variable(name, SERVER_VARIABLES)
        and not matches_variable(name, IGNORED_SERVER_VARIABLES)
    }
