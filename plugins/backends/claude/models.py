"""The picker's Claude models, with the efforts that Claude Code reports for them."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import anyio

from claude_codex.core.api import (
    App,
    ClaudeSettings,
    Json,
    SessionSpec,
    Thread,
    dumps,
    is_codex_model,
    load_claude_settings,
    loads,
    stage_replacement,
    wire,
)
from claude_codex.plugins.backends.claude.preferences import EFFORTS, Preferences, restricts_models
from claude_codex.plugins.backends.claude.settings import ModelEntry, Settings

# Picker id: what Claude Code calls it, and its display name.
BUILT_IN_MODELS = {
    "sonnet": ("sonnet", "Claude Sonnet"),
    "opus": ("opus", "Claude Opus"),
    "fable": ("fable", "Claude Fable"),
    "haiku": ("haiku", "Claude Haiku"),
    "sonnet-1m": ("sonnet[1m]", "Claude Sonnet 1M"),
    "opus-plan": ("opusplan", "Claude Opus Plan / Sonnet Execute"),
}
DEFAULT_MODEL_ALIASES = ("", "default", "claude-default", "claude-code", "custom")
GATEWAY_PREFIX = "gateway/"
"""Distinguishes a gateway's model, such as ``gpt-5``, from the Codex model of the same name."""


@lru_cache(256)
def _create_default_entry(id: str) -> ModelEntry:
    """Cached, since every turn resolves its model against all entries."""
    return ModelEntry.model_construct(id=id)


class ModelCatalog:
    """Caches the last model list that Claude Code reported on disk, so listing needs no process."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._settings = app.env.of(Settings)
        self._file = app.env.home / "claude-models.json"
        self._report: list[Json] | None = None
        self._preferences = Preferences()
        configured_default = self._settings.default_model
        if (
            configured_default
            and self._settings.models
            and _normalize_id(configured_default) != _normalize_id(self._get_default_id())
        ):
            app.clients.warn(
                (
                    f"CLAUDE_CODEX_DEFAULT_MODEL names {configured_default}, "
                    "which CLAUDE_CODEX_MODELS lacks"
                ),
                f"New threads start on {self._get_default_id()}.",
            )

    async def load_report(self) -> bool:
        """Load the user's preferences and the stored report. Return whether a report exists."""
        files = await load_claude_settings(self._app)
        self._preferences = Preferences(files.trusted_values, self._app.env.variables)
        if self._report is None:
            stored = await anyio.to_thread.run_sync(self._read_report)
            self._report = self._report or stored
        return bool(self._report)

    async def list_picker_models(self) -> list[wire.Model]:
        await self.load_report()
        default = self._get_default_id()
        return [
            self._to_wire(id, entry, id == default) for id, entry in self._get_entries().items()
        ]

    async def needs_report(self) -> bool:
        """Whether there is no report yet, and the settings may forbid the built-in default."""
        return (
            not self._report
            and not await self.load_report()
            and restricts_models(self._preferences.values)
        )

    def is_reported(self, model: str) -> bool:
        return bool(self._find_reported_model(model))

    async def apply_project_preferences(self, thread: Thread, params: Json) -> None:
        """Give a new thread its project's model and effort, unless something else chose them."""
        app, options = self._app, thread.options
        files = await load_claude_settings(app, thread.cwd)
        preferences = Preferences(files.trusted_values, app.env.variables)
        if preferences == self._preferences:
            return
        configured = (await app.config.values(thread.cwd) | thread.config).get("model")
        is_chosen = params.get("model") or configured == options.model
        if not is_chosen and options.model == self._get_default_id():
            options = replace(options, model=self._get_default_id(preferences))
        model = self._resolve_id(options.model)
        effort = self._get_default_effort(model, preferences)
        if not options.effort and effort != self._get_default_effort(model, self._preferences):
            options = replace(options, effort=effort)
        thread.options = options

    def apply_default_effort(self, spec: SessionSpec, files: ClaudeSettings) -> None:
        """Put the default effort in ``spec``, so that a change to it updates a live session."""
        if not spec.options.effort and not spec.bare:
            preferences = Preferences(files.trusted_values, spec.env)
            effort = self._get_default_effort(self.resolve_model(spec), preferences)
            spec.options = replace(spec.options, effort=effort)

    def update_report(self, report: list[Json]) -> None:
        if report and report != self._report:
            self._report = report
            self._app.tasks.spawn(anyio.to_thread.run_sync(self._write_report, report))
            self._app.tasks.spawn(self._app.backends.announce_model_changes())

    def resolve_model(self, spec: SessionSpec) -> str:
        """Return the model name to pass to Claude Code."""
        return spec.agent_model or self._resolve_id(spec.options.model)

    def resolve_effort(self, spec: SessionSpec) -> str | None:
        effort = spec.options.effort or self._settings.default_effort
        if effort == "none":  # What clients send for a model that has no efforts.
            return None
        effort = self._settings.effort_aliases.get(effort, effort)
        return _find_nearest_effort(
            effort, self._get_efforts(self.resolve_model(spec), unreported=EFFORTS)
        )

    def _get_default_effort(self, model: str, preferences: Preferences) -> str:
        if "default_effort" in self._settings.model_fields_set:
            return self._settings.default_effort
        resolved_model = self._find_reported_model(model).get("resolvedModel", model)
        return preferences.get_effort(resolved_model) or self._settings.default_effort

    def _get_preferred_id(self, preferences: Preferences) -> str | None:
        """The picker id of Claude Code's own choice, unless `Settings` overrides it."""
        settings, model = self._settings, preferences.get_model()
        if not model or settings.default_model or any(e.is_default for e in settings.models):
            return None
        if (
            self._report
            and restricts_models(preferences.values)
            and not self._find_reported_model(model)
        ):
            return None
        if settings.models:
            return next((e.id for e in settings.models if model in (e.id, e.sdk_model)), None)
        return _to_picker_id(model)

    def _get_entries(self) -> dict[str, ModelEntry]:
        return {entry.id: entry for entry in self._settings.models} or {
            id: _create_default_entry(id) for id in self._list_available_ids()
        }

    def _list_available_ids(self) -> list[str]:
        """List the built-in models of this account, then other reported or configured models."""
        aliases, names = (
            self._settings.model_aliases,
            [name for name, _ in BUILT_IN_MODELS.values()],
        )
        ids = [
            id
            for id, (name, _) in BUILT_IN_MODELS.items()
            if id in aliases or self._find_reported_model(name)
        ]
        ids += [_to_picker_id(m["value"]) for m in self._report or () if m["value"] not in names]
        ids = (
            [id for id in ids if id not in DEFAULT_MODEL_ALIASES]
            if self._report
            else list(BUILT_IN_MODELS)
        )
        configured_default = _normalize_id(self._settings.default_model or "")
        if configured_default not in DEFAULT_MODEL_ALIASES and not is_codex_model(
            configured_default
        ):
            ids.append(configured_default)
        if preferred_id := self._get_preferred_id(self._preferences):
            ids.append(preferred_id)
        return ids or ["default"]

    def _get_default_id(self, preferences: Preferences | None = None) -> str:
        if preferred_id := self._get_preferred_id(preferences or self._preferences):
            return preferred_id
        entries, configured_default = self._get_entries(), self._settings.default_model or ""
        marked_default_id = max(entries, key=lambda id: entries[id].is_default)
        return next(
            (id for id in (configured_default, _normalize_id(configured_default)) if id in entries),
            marked_default_id,
        )

    def _resolve_id(self, id: str) -> str:
        entries = self._get_entries()
        if id not in entries and id not in self._settings.model_aliases:
            id = self._get_default_id() if id in DEFAULT_MODEL_ALIASES else _normalize_id(id)
        sdk_model = entries[id].sdk_model if id in entries else None
        name = BUILT_IN_MODELS.get(_normalize_id(id), (id,))[0]
        if is_codex_model(unprefixed := name.removeprefix(GATEWAY_PREFIX)):
            name = unprefixed
        return self._settings.model_aliases.get(id) or sdk_model or name

    def _find_reported_model(self, model: str) -> Json:
        """Return the entry of `model`, else of its family: ``opusplan`` has the efforts of Opus."""
        family = model.replace("opusplan", "opus").removesuffix("[1m]")
        report = self._report or ()
        exact = (m for name in (model, family) for m in report if name in _get_model_names(m))
        related = (m for m in report if f"claude-{family}-" in m.get("resolvedModel", ""))
        return next(exact, None) or next(related, {})

    def _get_efforts(self, model: str, unreported: list[str]) -> list[str]:
        entry = self._find_reported_model(model)
        return list(entry.get("supportedEffortLevels", [])) if entry else unreported

    def _to_wire(self, id: str, entry: ModelEntry, is_default: bool) -> wire.Model:
        model = self._resolve_id(id)
        reported, efforts = (
            self._find_reported_model(model),
            self._get_efforts(model, unreported=EFFORTS[:-1]),
        )
        name = BUILT_IN_MODELS[id][1] if id in BUILT_IN_MODELS else reported.get("displayName", id)
        default_effort = self._get_default_effort(model, self._preferences)
        return {
            "id": id,
            "model": id,
            "displayName": entry.display_name or name,
            "description": entry.description or reported.get("description", "On Claude Code"),
            "hidden": False,
            "isDefault": is_default,
            "defaultReasoningEffort": _find_nearest_effort(default_effort, efforts) or "none",
            "supportedReasoningEfforts": [
                {"reasoningEffort": effort, "description": f"Claude's {effort} effort"}
                for effort in efforts
            ],
            "inputModalities": ["text", "image"],
            "supportsPersonality": False,
        }

    def _read_report(self) -> list[Json]:
        with suppress(OSError, ValueError, TypeError):  # The next start of Claude Code rewrites it.
            report = loads(self._file.read_bytes())
            return [m for m in report if isinstance(m, dict) and "value" in m]
        return []

    def _write_report(self, report: list[Json]) -> None:
        with suppress(OSError), stage_replacement(self._file) as temporary_path:
            temporary_path.write_bytes(dumps(report))


def _find_nearest_effort(effort: str, supported: list[str]) -> str | None:
    """Return `effort` if it is supported, else the nearest lower one, else the lowest."""
    rank = (
        EFFORTS.index(effort) if effort in EFFORTS else 0 if effort == "minimal" else len(EFFORTS)
    )
    candidates = [level for level in EFFORTS[: rank + 1] if level in supported]
    return candidates[-1] if candidates else next(iter(supported), None)


def _to_picker_id(model: str) -> str:
    if is_codex_model(model):
        return GATEWAY_PREFIX + model
    return next((id for id, (name, _) in BUILT_IN_MODELS.items() if name == model), model)


def _normalize_id(id: str) -> str:
    """Strip the optional ``claude-`` prefix from a built-in id."""
    return short_id if (short_id := id.removeprefix("claude-")) in BUILT_IN_MODELS else id


def _get_model_names(reported: Json) -> tuple[str, str | None]:
    return reported["value"], reported.get("resolvedModel")
