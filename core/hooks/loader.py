"""Discovers plugins by entry point and imports the enabled ones."""

import asyncio
import importlib
import importlib.util
import logging
import re
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Literal

import anyio
import pluggy

from claude_codex.core.errors import SetupError, format_error_location
from claude_codex.core.hooks.blocking_timeout import limit_blocking_time
from claude_codex.core.hooks.guard_record import GuardEntry, read_guards, write_guards
from claude_codex.core.hooks.runner import BUILT_IN_PREFIX, HookRunner, hookimpl
from claude_codex.core.permissions.policy import Verdict
from claude_codex.core.rpc.clients import ClientRegistry
from claude_codex.core.settings import BaseSettings, Environment
from claude_codex.core.util.jsonio import dumps, loads
from claude_codex.core.util.tasks import Tasks

log = logging.getLogger(__name__)

IMPORT_TIMEOUT_SECONDS = 20
# The hook's name itself may be misspelled.
GUARD_SOURCE_PATTERN = rb"tool_decision|\b(GUARDS|Verdict)\b"

PluginKind = Literal["default", "opt-in", "backend"]
ENTRY_POINT_GROUPS: dict[str, PluginKind] = {
    "claude_codex.defaults": "default",
    "claude_codex.plugins": "opt-in",
    "claude_codex.backends": "backend",
}


@dataclass(eq=False)
class Plugin:
    """An installed plugin. ``switches`` are its entry names: variables, or a backend's name."""

    path: str
    kind: PluginKind
    switches: list[str] = field(default_factory=list)
    enabled: bool = False
    module: ModuleType | None = None
    problem: str | None = None

    @property
    def name(self) -> str:
        """A third-party plugin uses its full module path, since many are named ``x.plugin``."""
        if not self.path.startswith(BUILT_IN_PREFIX):
            return self.path
        return self.switches[0] if self.kind == "backend" else self.path.rpartition(".")[2]


def get_settings_model(module: ModuleType) -> type[BaseSettings] | None:
    """Return the model that a plugin declares as ``Settings``."""
    return getattr(module, "Settings", None)


def _may_guard(plugin: Plugin) -> bool:
    """Return whether the source of a plugin that failed to load suggests that it is a guard."""
    try:
        spec = importlib.util.find_spec(plugin.path)
        if spec is None or spec.origin is None:
            return True
        origin = Path(spec.origin)
        sources = origin.parent.rglob("*.py") if spec.submodule_search_locations else [origin]
        return any(re.search(GUARD_SOURCE_PATTERN, path.read_bytes()) for path in sources)
    except Exception:
        return True


class _MissingGuard:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin

    @hookimpl
    def tool_decision(self) -> Verdict:
        name, switch = self._plugin.name, self._plugin.switches[0]
        reason = f"The plugin {name} guards tool calls but cannot load. "
        reason += f"Repair or reinstall it, or set {switch}=0."
        return Verdict("refuse", reason)


class PluginLoader:
    def __init__(
        self, env: Environment, hooks: HookRunner, clients: ClientRegistry, tasks: Tasks
    ) -> None:
        self._env = env
        self._hooks = hooks
        self._clients = clients
        self._tasks = tasks
        self._guards = read_guards(env.home)
        self.installed = self._discover_plugins()
        self._problems_path = env.home / "plugin-problems.json"
        self._persists_problems = False
        self._write_lock = asyncio.Lock()

    def _discover_plugins(self) -> list[Plugin]:
        plugins: dict[str, Plugin] = {}
        entries = entry_points()
        for group, kind in ENTRY_POINT_GROUPS.items():
            for entry in entries:
                if entry.group == group:  # `select` would add 1% to startup time.
                    plugin = plugins.setdefault(entry.value, Plugin(entry.value, kind))
                    plugin.switches.append(entry.name)
        for plugin in plugins.values():
            plugin.enabled = self._is_enabled(plugin)
        # An enabled guard whose package was removed stays listed, so that it fails closed.
        switches = {switch for plugin in plugins.values() for switch in plugin.switches}
        for path, guard in self._guards.items():
            plugin = Plugin(path, guard["kind"], guard["switches"], enabled=True)
            if switches.isdisjoint(plugin.switches) and self._is_enabled(plugin):
                plugins.setdefault(path, plugin)
        return sorted(plugins.values(), key=lambda plugin: (plugin.kind, plugin.name))

    def _is_enabled(self, plugin: Plugin) -> bool:
        states = [self._env.get_switch(name) for name in plugin.switches]
        return False not in states if plugin.kind == "default" else True in states

    def load_enabled(self) -> None:
        """Load the enabled plugins: default plugins by name, then opt-in plugins."""
        enabled = [plugin for plugin in self.installed if plugin.enabled]
        owners: dict[str, str] = {}
        for plugin in enabled:
            for name in (plugin.name, *plugin.switches):
                if (owner := owners.setdefault(name, plugin.path)) != plugin.path:
                    raise SetupError(f"{owner} and {plugin.path} both claim {name}: remove one")
        for plugin in reversed(enabled):  # Pluggy calls the last registered first.
            self.load_plugin(plugin)

    def load_plugin(self, plugin: Plugin) -> ModuleType | None:
        """Import and register `plugin`. Report a load failure; raise on an invalid setting."""
        plugin.enabled = True
        try:
            with limit_blocking_time(IMPORT_TIMEOUT_SECONDS):
                module = importlib.import_module(plugin.path)
            if model := get_settings_model(module):
                self._env.of(model)
            self._validate_switches(plugin, model)
            self._check_requirements(module)
            if specs := getattr(module, "HOOKSPECS", None):
                self._hooks.add_hookspecs(specs)
            self._hooks.register(module, plugin.name)
        except SetupError:
            raise
        except (ImportError, SyntaxError, pluggy.PluginValidationError) as error:
            self.report_failure(plugin.name, f"cannot load: {' '.join(str(error).split())}")
        except (Exception, SystemExit) as error:
            self.report_failure(plugin.name, f"cannot load: {format_error_location(error)}")
        else:
            plugin.module = module
        if plugin.module is None and plugin.kind != "backend" and _may_guard(plugin):
            self._hooks.register(_MissingGuard(plugin), f"{plugin.path} (missing)")
        return plugin.module

    def _validate_switches(self, plugin: Plugin, model: type[BaseSettings] | None) -> None:
        """A switch takes only on or off, unless the plugin's settings give it a type."""
        typed = (
            {name for names in model.get_variable_names().values() for name in names}
            if model
            else ()
        )
        for switch in plugin.switches:
            if switch not in typed:
                self._env.validate_switch(switch)

    def _check_requirements(self, module: ModuleType) -> None:
        """Raise `ImportError` if a plugin in the module's ``REQUIRES`` is not enabled."""
        for name in getattr(module, "REQUIRES", ()):
            # A backend is loaded on demand, so it only has to be installed.
            available = {p.name: p.enabled or p.kind == "backend" for p in self.installed}
            if not available.get(name):
                remedy = "enable" if name in available else "install"
                raise ImportError(f"it requires the plugin {name}: {remedy} that one")

    async def record_guards(self) -> None:
        """Record the enabled third-party plugins that guard tool calls."""
        enabled = [
            p for p in self.installed if p.enabled and not p.path.startswith(BUILT_IN_PREFIX)
        ]

        def update_record() -> None:
            recorded = read_guards(self._env.home)
            guards = {k: v for k, v in recorded.items() if all(k != p.path for p in enabled)}
            for plugin in enabled:
                if plugin.kind != "backend" and _may_guard(plugin):
                    guards[plugin.path] = GuardEntry(kind=plugin.kind, switches=plugin.switches)
            if guards != recorded:
                write_guards(self._env.home, guards)

        if enabled:
            try:
                await anyio.to_thread.run_sync(update_record)
            except OSError as error:  # The server must start on a full disk.
                log.error("cannot record the guard plugins: %s", error)

    def import_for_inspection(self, plugin: Plugin) -> ModuleType | None:
        """Return the module of `plugin` for display, without registering it."""
        if plugin.module or plugin.problem:
            return plugin.module
        with suppress(Exception, SystemExit), limit_blocking_time(IMPORT_TIMEOUT_SECONDS):
            return importlib.import_module(plugin.path)
        return None

    def report_failure(self, name: str, problem: str) -> None:
        """Log a plugin's failure, and warn clients of its first one."""
        log.error("plugin %s: %s", name, problem)
        for plugin in self.installed:
            if plugin.name == name and not plugin.problem:
                plugin.problem = problem
                self._clients.warn(f"The plugin {name} is not working", problem)
                if self._persists_problems:
                    self._tasks.spawn(self.save_problems())

    async def save_problems(self) -> None:
        """Write this server's plugin failures to disk, where CLI commands read them."""
        self._persists_problems = True
        async with self._write_lock:  # Worker threads may run out of order.
            problems = {plugin.name: plugin.problem for plugin in self.installed if plugin.problem}
            with suppress(OSError):  # The failures are also in the log and in the client warnings.
                if problems:
                    await anyio.to_thread.run_sync(self._problems_path.write_bytes, dumps(problems))
                else:
                    await anyio.to_thread.run_sync(self._problems_path.unlink)

    def load_saved_problems(self) -> None:
        """Load the last server's plugin failures into ``Plugin.problem``, for CLI commands."""
        with suppress(OSError, ValueError):
            problems = loads(self._problems_path.read_bytes())
            for plugin in self.installed:
                plugin.problem = plugin.problem or (
                    problems.get(plugin.name) if plugin.enabled else None
                )
