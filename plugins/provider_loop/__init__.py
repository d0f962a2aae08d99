"""Chooses the backend by provider and agent loop, and reports the choice in `config/read`."""

from typing import NamedTuple

from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Json,
    Request,
    SetupError,
    Thread,
    create_write_error,
    hookimpl,
)
from claude_codex.plugins.provider_loop.providers import (
    PROVIDERS,
    Provider,
    SelectionError,
    resolve_provider,
)

CONFIG_KEYS = ("provider_loop_provider", "provider_loop_agent_loop")
VARIABLES = ("CLAUDE_CODEX_PROVIDER", "CLAUDE_CODEX_AGENT_LOOP")


class Settings(BaseSettings):
    provider: str | None = Field(
        None, description="`claude-code` or `codex`. `CLAUDE_CODEX_RUNTIME_TYPE` outranks it."
    )
    agent_loop: str | None = Field(
        None, description="The provider's loop: `native-claude-code-sdk` or `codex-jsonl-proxy`."
    )


class Choice(NamedTuple):
    source: str
    provider: Provider | None = None
    issues: tuple[Json, ...] = ()


class ProviderSelector:
    """Caches the choice, which every new thread needs. A client's config write reloads it."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._choice: Choice | None = None

    async def get_choice(self) -> Choice:
        return self._choice or await self.reload_choice()

    async def reload_choice(self) -> Choice:
        self._choice = await self._read_choice()
        return self._choice

    async def _read_choice(self) -> Choice:
        settings = self._app.env.of(Settings)
        try:
            if provider := resolve_provider(settings.provider, settings.agent_loop, VARIABLES):
                return Choice("environment", provider)
        except SelectionError as error:
            raise SetupError(str(error)) from None
        try:
            provider = _resolve_stored_provider(await self._app.config.values())
        # The server must start, so that a client can fix the config.
        except SelectionError as error:
            self._app.clients.warn(f"The stored provider was ignored. {error}")
            return Choice("default", issues=({"code": error.code, "message": str(error)},))
        return Choice("config" if provider else "default", provider)


def _resolve_stored_provider(values: Json) -> Provider | None:
    return resolve_provider(values.get(CONFIG_KEYS[0]), values.get(CONFIG_KEYS[1]), CONFIG_KEYS)


@hookimpl
async def choose_backend(app: App, thread: Thread | None, model: str | None) -> str | None:
    if thread or model:
        return None
    provider = (await app.service(ProviderSelector).get_choice()).provider
    return provider.runtime if provider else None


@hookimpl
def config_saving(before: Json, after: Json) -> None:
    """Reject an unknown name. Allow a mismatch, which may be the first of two writes."""
    for key in CONFIG_KEYS:
        try:
            if after.get(key) != before.get(key):
                _resolve_stored_provider({key: after.get(key)})
        except SelectionError as error:
            raise create_write_error(str(error)) from None


@hookimpl
async def result_ready(app: App, request: Request, result: Json) -> None:
    if request.method in ("config/value/write", "config/batchWrite"):
        await app.service(ProviderSelector).reload_choice()
    elif request.method == "config/read":
        description = await _describe_selection(app)
        result["config"] = _omit_provider_keys(result["config"]) | {
            "provider_loop_config": description
        }
        result["origins"] = _omit_provider_keys(result["origins"])
        for layer in result.get("layers") or ():
            layer["config"] = _omit_provider_keys(layer["config"])


def _omit_provider_keys(table: Json) -> Json:
    return {key: value for key, value in table.items() if key not in CONFIG_KEYS}


async def _describe_selection(app: App) -> Json:
    core, choice = app.env.core, await app.service(ProviderSelector).get_choice()
    runtime = app.backends.runtime_type(await app.backends.get_selected_name())
    provider = next((provider for provider in PROVIDERS if provider.runtime == runtime), None)
    source = "mock" if core.mock else "legacy-runtime" if core.runtime_type else choice.source
    return {
        "selection": {
            "providerId": provider and provider.id,
            "loopId": provider and provider.loop,
            "runtimeType": runtime,
            "source": source,
        },
        "providers": [provider.describe() for provider in PROVIDERS],
        "issues": list(choice.issues),
    }
