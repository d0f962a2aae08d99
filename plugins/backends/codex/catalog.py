"""The picker's Codex models. Listing them starts no process."""

from contextlib import suppress

import anyio
from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Json,
    TurnFailed,
    build_picker_entry,
    dumps,
    parse_json,
    replace_file,
    wire,
)
from claude_codex.plugins.backends.codex.client import CodexClient

# Used until the installed Codex has reported its models.
DEFAULT_MODELS = ("gpt-6.1-sol", "gpt-6-astra", "gpt-6-sol", "gpt-6-luna", "gpt-5.6-sol", "gpt-5.5")
EFFORTS = ("low", "medium", "high", "xhigh")
# Service tiers and upgrade prompts are omitted, since threads here do not support them.
COPIED_FIELDS = (
    "description",
    "defaultReasoningEffort",
    "supportedReasoningEfforts",
    "inputModalities",
)


class Settings(BaseSettings):
    codex_models: str = Field(
        "", description="The picker's Codex models, separated by commas. Default: Codex's own."
    )


class ModelCatalog:
    def __init__(self, app: App) -> None:
        self._app = app
        self._cache_file = app.env.home / "codex-models.json"
        configured_names = app.env.of(Settings).codex_models.split(",")
        self._configured_ids = [id for name in configured_names if (id := name.strip())]
        self._reported_models: dict[str, Json] | None = None
        self._refreshed = False

    def has_model(self, model: str) -> bool:
        return model in self._configured_ids or model in (self._reported_models or ())

    async def list_models(self) -> list[wire.Model]:
        if self._reported_models is None:
            await self._load_files()
        reported_models = self._reported_models or {}
        ids = list(dict.fromkeys(self._configured_ids or reported_models or DEFAULT_MODELS))
        default = max(ids, key=lambda id: bool(reported_models.get(id, {}).get("isDefault")))
        models = [
            build_picker_entry(id, f"Codex · {id}", "On Codex", EFFORTS, id == default)
            for id in ids
        ]
        for model in models:
            metadata = reported_models.get(model["id"], {})
            model.update({k: metadata[k] for k in COPIED_FIELDS if k in metadata})  # type: ignore[typeddict-item]
        return models

    def refresh(self, peer: CodexClient) -> None:
        """Fetch the model list from the running `peer`, once per server process."""

        async def fetch_models() -> None:
            with suppress(TurnFailed, OSError):
                models = (await peer.request("model/list"))["data"]
                self._refreshed = True
                if (
                    reported_models := {model["id"]: model for model in models}
                ) != self._reported_models:
                    self._reported_models = reported_models
                    await self._app.backends.announce_model_changes()
                    await anyio.to_thread.run_sync(
                        replace_file, self._cache_file, dumps(reported_models).decode(), 0o600
                    )

        if not self._refreshed:
            peer.tasks.spawn(fetch_models())

    async def _load_files(self) -> None:
        catalog_file = self._app.env.codex_home / "model_catalog.json"
        catalog, reported_models = await self._app.files.batch(
            lambda read: (
                read(catalog_file, parse_json) or {},
                read(self._cache_file, parse_json) or {},
            )
        )
        entries = [entry for entry in catalog.get("models") or () if isinstance(entry, dict)]
        ids = [entry.get("slug") or entry.get("id") or entry.get("model") for entry in entries]
        self._configured_ids = self._configured_ids or [id for id in ids if isinstance(id, str)]
        self._reported_models = self._reported_models or {
            k: v for k, v in reported_models.items() if isinstance(v, dict)
        }
