"""Whether Claude may search the web."""

from pydantic import Field

from claude_codex.core.api import App, BaseSettings, ConfigSnapshot, get_nested_value


class Settings(BaseSettings):
    websearch: bool = Field(
        True, description="Let Claude search the web. A choice made in a client wins."
    )


def is_web_search_enabled(app: App, snapshot: ConfigSnapshot) -> bool:
    """Return whether web search is on. Codex's files cannot override `websearch=False`.

    Claude Code's search is live and unfiltered, so any narrower mode disables it.
    """
    allowed = app.env.of(Settings).websearch
    enabled = allowed and snapshot.values["features"].get("web_search_cached") is not True
    for layer in snapshot.layers:
        if mode := layer.values.get("web_search"):
            enabled = mode == "live" and (allowed or layer.name in ("adapter", "flags", "thread"))
    return (
        enabled
        and get_nested_value(snapshot.values, ("tools", "web_search", "allowed_domains")) is None
        and not snapshot.requirements.check_choice("allowed_web_search_modes", "live")
    )
