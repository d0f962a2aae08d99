from pathlib import Path

from pydantic import Field

from claude_codex.core.api import BaseSettings


class Settings(BaseSettings):
    http_base_url: str = Field(
        "http://127.0.0.1:3284",
        pattern=r"^https?://[^/\s]+\S*$",
        description="The address of the bridge that you started.",
    )
    http_use_sse: bool = Field(True, description="Listen to the bridge's events besides polling.")
    http_poll_ms: int = Field(500, ge=10, description="How often the bridge is polled.")
    http_timeout_ms: int = Field(
        300_000, gt=0, description="How long an answer may take before the turn is stopped."
    )
    http_manage_bridge: bool = Field(
        False,
        description="Start a bridge for each thread. Both bridges listen on every network "
        "interface with no password, so set this only behind a firewall.",
    )
    agentapi_command: str = Field("agentapi", description="The agentapi executable.")
    agent_http_dir: Path | None = Field(
        None, description="The checkout that holds `http.ts`. Default: `~/agent-http`."
    )
