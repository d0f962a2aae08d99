"""Routes models to backends. A backend is imported when it is first needed."""

from typing import TYPE_CHECKING

from claude_codex.core import hookspecs
from claude_codex.core.errors import RpcError, SetupError
from claude_codex.core.hooks.loader import Plugin
from claude_codex.core.protocol import types as wire
from claude_codex.core.sessions.backend import Backend, BackendCapabilities, Capability
from claude_codex.core.settings import FALSE_VALUES
from claude_codex.core.threads.options import MODEL_PROVIDER
from claude_codex.core.threads.thread import Thread
from claude_codex.core.threads.thread_key import ThreadKey

if TYPE_CHECKING:
    from claude_codex.core.app import App

DEFAULT_BACKEND = "agent-sdk-sidecar"
# With this value the shim starts real Codex instead of this server.
PASSTHROUGH = "codex"
# With this value the shim also sends terminal commands to this server.
CLAUDE_ROUTE = "claude"
ROUTE = "CLAUDE_CODEX_ROUTE"
ROUTED_MODEL_KEY = ThreadKey[str]("routed_model")


class BackendRegistry:
    """Threads store the name of their backend's plugin: for a built-in one, its entry name."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._loaded: dict[Plugin, Backend] = {}
        self._announced_models: list[wire.Model] | None = None

    async def load_selected(self) -> None:
        """Load the selected backend, so that an invalid setting of it fails at startup."""
        core = self._app.env.core
        if not core.mock and (core.runtime_type or "").lower() == PASSTHROUGH:
            raise SetupError(
                f"CLAUDE_CODEX_RUNTIME_TYPE={core.runtime_type} means real Codex, which only the "
                "`codex` shim starts: run that, or use codex-proxy"
            )
        route = self._app.env.variables.get(ROUTE, "").strip().lower()
        if route not in ("", CLAUDE_ROUTE, PASSTHROUGH, *FALSE_VALUES):
            # A misspelled passthrough must not start Claude Code.
            self._find_plugin(route, ROUTE)
        await self.get_selected()

    async def get_selected_name(self) -> str:
        """Return the name of the default backend for new threads."""
        core = self._app.env.core
        name = "mock" if core.mock else core.runtime_type
        name = name or await self._app.hooks.first(
            hookspecs.choose_backend, thread=None, model=None
        )
        return self._find_plugin(name or DEFAULT_BACKEND).name

    def get(self, name: str) -> Backend:
        plugin = self._find_plugin(name)
        if plugin not in self._loaded:
            module = plugin.module or self._app.plugins.load_plugin(plugin)
            if module is None:
                raise SetupError(f"the backend {name} is not working: {plugin.problem}")
            self._loaded[plugin] = module.BACKEND(self._app)
            self._loaded[plugin].name = plugin.name
        return self._loaded[plugin]

    async def get_selected(self) -> Backend:
        """Return the default backend for new threads."""
        return self.get(await self.get_selected_name())

    def get_capabilities(self, thread: Thread) -> BackendCapabilities:
        """Return the capabilities of the backend of `thread`.

        A backend that cannot be loaded has none: the thread still opens, and its turns fail.
        """
        try:
            return self.get(thread.backend).capabilities
        except SetupError:
            return BackendCapabilities()

    def runtime_type(self, name: str) -> str:
        """The value of ``CLAUDE_CODEX_RUNTIME_TYPE`` that selects the backend with this name."""
        return self._find_plugin(name).switches[0]

    def lacks_capability(self, thread: Thread, capability: Capability) -> bool:
        return capability in self.get(thread.backend).lacks

    async def list_models(self) -> list[wire.Model]:
        """Return the entries of the model picker."""
        models = await (await self.get_selected()).models()
        await self._app.hooks.fire(hookspecs.models_listed, models=models)
        default_id = self._app.env.variables.get("CLAUDE_CODEX_DEFAULT_MODEL", "").strip()
        if any(model["id"] == default_id for model in models):  # It may belong to any backend.
            models = [model | {"isDefault": model["id"] == default_id} for model in models]
        self._announced_models = self._announced_models or models
        return models

    async def announce_model_changes(self) -> None:
        """Send `model/list/changed` if the picker has changed. Call it after a catalog update."""
        if (
            self._announced_models
            and (models := await self.list_models()) != self._announced_models
        ):
            self._announced_models = models
            self._app.clients.broadcast("model/list/changed", {"modelProvider": MODEL_PROVIDER})

    async def get_default_model(self, configured: object = None, chosen: bool = False) -> str:
        """Return the model for new threads. A `configured` model may be intended for real Codex.

        `chosen` is True if a client, rather than a config file, named the model.
        """
        models = await self.list_models()
        listed = isinstance(configured, str) and any(model["id"] == configured for model in models)
        if listed and (chosen or await self._applies_to_this_server(str(configured))):
            return str(configured)
        return next((model for model in models if model["isDefault"]), models[0])["id"]

    async def _applies_to_this_server(self, model: str) -> bool:
        """A model configured for real Codex must not send new threads to another provider."""
        if (await self.get_selected()).supports_model(model):
            return True
        layers = await self._app.config.load_layers()
        return any(
            layer.name in ("adapter", "flags") and layer.values.get("model") == model
            for layer in layers
        )

    async def route_thread(self, thread: Thread, model: str) -> None:
        """Assign `thread` to the backend of `model`, or raise `RpcError` and change nothing."""
        if thread.last_turn_id and model == ROUTED_MODEL_KEY.get(thread):
            return  # A thread must still open after its model was removed from the picker.
        hooks, name = self._app.hooks, await self._choose_backend(thread, model)
        backend = self.get(name)
        if not backend.supports_model(model):
            raise RpcError(f"the {backend.label} backend cannot run {model}: pick a listed model")
        # App rule: prewarmed-threads, model-menu-settings
        changes_backend = thread.last_turn_id and thread.backend not in ("", name)
        if changes_backend and not await hooks.first(
            hookspecs.backend_changing, thread=thread, name=name
        ):
            raise RpcError(
                f"cannot change runtime backend from {self.get(thread.backend).label} "
                f"to {backend.label} for {model}; start a new thread"
            )
        thread.backend = name
        ROUTED_MODEL_KEY.set(thread, model)

    async def _choose_backend(self, thread: Thread, model: str) -> str:
        chosen = await self._app.hooks.first(hookspecs.choose_backend, thread=thread, model=model)
        if chosen:
            return self._find_plugin(chosen).name
        if thread.backend and self.get(thread.backend).supports_model(model):
            return thread.backend
        selected = await self.get_selected_name()
        # Titles and summaries need an output schema, and Claude Code is always available.
        if thread.internal and "structured output" in self.get(selected).lacks:
            return self._find_plugin(DEFAULT_BACKEND).name
        return selected

    def _find_plugin(self, name: str, variable: str = "CLAUDE_CODEX_RUNTIME_TYPE") -> Plugin:
        backends = [plugin for plugin in self._app.plugins.installed if plugin.kind == "backend"]
        for plugin in backends:
            if name.lower() in plugin.switches or name == plugin.name:
                return plugin
        known = ", ".join(sorted(plugin.switches[0] for plugin in backends))
        raise SetupError(
            f"{variable}: no backend is called {name!r}; use {known}, "
            f"or {PASSTHROUGH} for real Codex alone"
        )
