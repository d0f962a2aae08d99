"""Settings of the shim, the daemon and the WebSocket listener."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from claude_codex.core.settings import BaseSettings


class TransportSettings(BaseSettings):
    # The shim and the proxy start before any model could be built, and read these four themselves.
    runtime_env: Path | None = Field(
        None, description="The settings file. Default: `~/.claude-codex/runtime.env`."
    )
    route: str | None = Field(
        None,
        description="`claude` sends the shim's TUI, `exec` and `review` to Claude, and runs new "
        "threads that name a Codex model on Claude. "
        "`codex` sends everything to the real Codex.",
    )
    version_suffix: str = Field(
        "claude-codex", description="The tag after the version. Set but empty, there is none."
    )
    socket_path: Path | None = Field(
        None,
        description="The daemon's socket. "
        "Default: `$CODEX_HOME/app-server-control/claude-codex.sock`.",
    )
    idle_exit_ms: int = Field(
        15_000,
        ge=0,
        description="The daemon exits this long after its last client and its last work. 0: never.",
    )
    ws_auth: Literal["none", "capability-token", "signed-bearer-token"] | None = Field(
        None, description="How `ws://` clients prove who they are. A token source implies it."
    )
    ws_token: str | None = Field(None, description="The token: 16 or more printable characters.")
    ws_token_file: Path | None = Field(None, description="A private file that holds the token.")
    ws_token_sha256: str | None = Field(None, description="The token's SHA-256, in hex.")
    ws_shared_secret_file: Path | None = Field(
        None, description="A private file that holds the HS256 secret of signed tokens."
    )
    ws_issuer: str | None = Field(None, description="The `iss` that signed tokens must have.")
    ws_audience: str | None = Field(None, description="The `aud` that signed tokens must have.")
    ws_max_clock_skew_seconds: int = Field(
        30, ge=0, description="The leeway for a signed token's times."
    )
    ws_allowed_origins: str = Field(
        "", description="Web origins that may connect, separated by commas. Others get 403."
    )
