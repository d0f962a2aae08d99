"""Reads the config layers and writes the adapter's layer."""

import asyncio
import copy
import fcntl
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import IO, NamedTuple, Protocol

import anyio

from claude_codex.core import hookspecs
from claude_codex.core.config.file_reader import FileError, FileReader
from claude_codex.core.config.parsers import ParseError, parse_toml
from claude_codex.core.config.read_scope import cache_in_read_scope
from claude_codex.core.config.requirements import (
    REQUIREMENTS_FILE,
    Requirements,
    parse_requirements,
)
from claude_codex.core.config.requirements_report import describe_requirements
from claude_codex.core.config.snapshot import ConfigSnapshot, Layer, merge_layers
from claude_codex.core.config.tables import (
    Edit,
    compute_config_version,
    expand_dotted_keys,
    find_line,
    get_nested_value,
    merge_tables,
)
from claude_codex.core.config.validation import RESTRICTIONS, get_value_error, remove_invalid_values
from claude_codex.core.errors import RpcError, SetupError
from claude_codex.core.hooks.runner import HookRunner
from claude_codex.core.rpc.clients import ClientRegistry
from claude_codex.core.settings import Environment
from claude_codex.core.util.files import replace_file
from claude_codex.core.util.jsonio import Json

SYSTEM_FILE = Path("/etc/codex/config.toml")
MANAGED_FILE = Path("/etc/codex/managed_config.toml")
PRIVATE_TABLE = "claude_codex"
"""The table of the adapter's file that clients neither read nor write."""
HIDDEN_VALUES_KEY = (PRIVATE_TABLE, "hidden")
WRITABLE_ROOTS_KEY = ("sandbox_workspace_write", "writable_roots")
# A repository must not choose a program to run, a destination for data, or trust levels.
PROJECT_FORBIDDEN_KEYS = frozenset(
    {"notify", "otel", "profile", "profiles", "projects", "plugins", PRIVATE_TABLE}
    | {"model_provider", "model_providers", "openai_base_url", "chatgpt_base_url"}
)


class ProjectConfigs(Protocol):
    """A project's config files, and whether they may be applied."""

    @property
    def configs(self) -> Sequence[Path]: ...
    @property
    def trusted(self) -> bool: ...


class ThreadOverrides(Protocol):
    """A thread's working directory and its own config values."""

    @property
    def cwd(self) -> str: ...
    @property
    def config(self) -> Json: ...


class _ParsedFile(NamedTuple):
    raw_values: Json
    values: Json
    warnings: Sequence[str] = ()
    errors: Sequence[str] = ()
    """Problems that refuse threads. These and the warnings are suffixes for the file's path."""
    profile_line: int | None = None


def _parse_config(text: str) -> _ParsedFile:
    raw_values = parse_toml(text)
    values, invalid_values = remove_invalid_values(raw_values)
    warnings, errors = [], []
    for invalid in invalid_values:
        message = f":{find_line(text, invalid.key)}: {invalid}"
        if invalid.key[0] in RESTRICTIONS:
            errors.append(message)
        else:
            warnings.append(f"{message}; ignoring `{invalid.key[0]}`")
    profile_line = find_line(text, ["profile"]) if "profile" in values else None
    return _ParsedFile(raw_values, values, warnings, errors, profile_line)


def _parse_requirements(text: str) -> _ParsedFile:
    values = parse_requirements(text)
    return _ParsedFile(values, values)


MISSING_FILE = _ParsedFile({}, {})


def _format_errors(path: Path, file: _ParsedFile) -> tuple[str, ...]:
    return tuple(f"{path}{error}" for error in file.errors)


def create_write_error(message: str, code: str = "configValidationError") -> RpcError:
    return RpcError(message, data={"config_write_error_code": code})


def merge_user_layers(layers: Sequence[Layer]) -> Json:
    """Merge the user and adapter layers, as if clients' edits were in the user's file."""
    user_layers = (layer.values for layer in layers if layer.name in ("user", "adapter"))
    return Edit((PRIVATE_TABLE,), None).apply_to(reduce(merge_tables, user_layers))


def parse_overrides(overrides: Sequence[str]) -> Json:
    """Parse ``-c key=value`` flags. As in Codex, a value that is not valid TOML is a string."""
    dotted: Json = {}
    for override in overrides:
        key, equals, text = (part.strip() for part in override.partition("="))
        if not key or not equals:
            raise SetupError(f"-c needs key=value, but got {key!r} alone")
        try:
            dotted[key] = parse_toml(f"value = {text}")["value"]
        except ParseError:
            dotted[key] = text.strip("\"'")
    return expand_dotted_keys(dotted)


class Config:
    """The layered Codex configuration. Results are cached and shared: do not mutate them."""

    def __init__(
        self,
        env: Environment,
        overrides: Sequence[str],
        files: FileReader,
        clients: ClientRegistry,
        hooks: HookRunner,
        find_project: Callable[[str], Awaitable[ProjectConfigs]],
    ) -> None:
        self._env = env
        self._files = files
        self._clients = clients
        self._hooks = hooks
        self._find_project = find_project
        self.user_file = env.codex_home / "config.toml"
        self.adapter_file = env.home / "config.toml"
        self.flags = parse_overrides(overrides)
        for key, value in self.flags.items():
            if problem := get_value_error(key, value, applied_only=True):
                raise SetupError(f"-c: {problem}")
        self.feature_overrides: dict[str, bool] = {}
        """Feature values set by clients, kept until the server exits."""
        self._save_lock = asyncio.Lock()

    async def load_layers(self, cwd: str | None = None) -> list[Layer]:
        """Return the current layers, lowest precedence first. `cwd` adds a trusted project's."""
        system, user, adapter, managed, _ = await self._load_host_files()
        user_table = user.values
        for entry in _list_hidden_entries(user.values, adapter.values):
            user_table = Edit(tuple(entry["key"]), None).apply_to(user_table)
        layers = [
            Layer("system", SYSTEM_FILE, system.values, _format_errors(SYSTEM_FILE, system)),
            Layer("user", self.user_file, user_table, _format_errors(self.user_file, user)),
            Layer(
                "adapter",
                self.adapter_file,
                adapter.values,
                _format_errors(self.adapter_file, adapter),
            ),
        ]
        overriding = [Layer("flags", None, self.flags)]
        if managed is not MISSING_FILE:
            errors = _format_errors(MANAGED_FILE, managed)
            overriding.append(Layer("managed", MANAGED_FILE, managed.values, errors))
        if selectors := [layer for layer in (*layers, *overriding) if "profile" in layer.values]:
            layers.append(await self._load_profile_layer(selectors[-1], user_table))
        paths, trusted = await self.find_project_files(cwd) if cwd else ([], False)
        for path, file in (
            zip(paths, await self._load_files(*paths), strict=True) if trusted else ()
        ):
            values = {k: v for k, v in file.values.items() if k not in PROJECT_FORBIDDEN_KEYS}
            layers.append(Layer("project", path, values, _format_errors(path, file)))
        return [self._resolve_writable_roots(layer) for layer in (*layers, *overriding)]

    async def _load_profile_layer(self, selector: Layer, user_table: Json) -> Layer:
        """Load the profile file named by the `profile` key of `selector`."""
        name = selector.values["profile"]
        path = self.user_file.with_name(f"{name}.config.toml")
        (file,) = await self._load_files(path)
        errors = _format_errors(path, file)
        if file is MISSING_FILE or get_nested_value(user_table, ("profiles", name)) is not None:
            source = selector.source
            if selector.path:
                source += f":{(await self._load_files(selector.path))[0].profile_line}"
            errors += (
                f"{source}: the profile `{name}` must be defined in {path}, and not in a legacy "
                f"`[profiles.{name}]` table. Move its settings there, or remove `profile`",
            )
        return Layer("profile", path, file.values, errors)

    async def load_requirements(self) -> Requirements:
        """Load the administrator's requirements. An invalid file raises `SetupError`."""
        *_, managed, file = await self._load_host_files()
        if errors := _format_errors(REQUIREMENTS_FILE, file) + _format_errors(
            MANAGED_FILE, managed
        ):
            raise SetupError(f"failed to load requirements: {'; '.join(errors)}")
        return Requirements.from_files(file.values, managed.values, MANAGED_FILE)

    async def describe_requirements(self) -> Json:
        """Return the requirements as the response to `configRequirements/read`."""
        return describe_requirements(await self.load_requirements())

    async def load_snapshot(self, cwd: str | None, *overrides: Json) -> ConfigSnapshot:
        """Load the layers for `cwd`, a thread's `overrides` and the requirements."""
        layers = await self.load_layers(cwd)
        thread_layers = [Layer("thread", None, values) for values in overrides if values]
        index = len(layers) - (layers[-1].name == "managed")
        layers[index:index] = thread_layers
        *_, managed, file = await self._load_host_files()
        requirements = Requirements.from_files(file.values, managed.values, MANAGED_FILE)
        errors = [error for layer in layers for error in layer.errors]
        errors += _format_errors(REQUIREMENTS_FILE, file)
        return ConfigSnapshot(layers, requirements, errors, self._env.expand_user)

    @cache_in_read_scope
    async def load_thread_snapshot(self, thread: ThreadOverrides) -> ConfigSnapshot:
        """Load the snapshot for `thread`. The hooks that build one session spec share it."""
        return await self.load_snapshot(thread.cwd, thread.config)

    def _resolve_writable_roots(self, layer: Layer) -> Layer:
        """Make writable roots absolute. As in Codex, `~` and file-relative paths are valid."""
        if not (roots := get_nested_value(layer.values, WRITABLE_ROOTS_KEY)):
            return layer
        base = layer.path.parent if layer.path else Path()
        paths = [os.path.abspath(base / self._env.expand_user(root)) for root in roots]
        return replace(layer, values=Edit(WRITABLE_ROOTS_KEY, paths).apply_to(layer.values))

    async def values(self, cwd: str | None = None) -> Json:
        """Return the merged values of all layers."""
        return self.merge_layers(await self.load_layers(cwd))

    merge_layers = staticmethod(merge_layers)

    async def feature(self, name: str, default: bool = False) -> bool:
        """Return whether feature `name` is enabled. Config files override a client's toggle."""
        snapshot = await self.load_snapshot(None)
        configured = get_nested_value(snapshot.values, ("features", name))
        return (
            configured
            if isinstance(configured, bool)
            else self.feature_overrides.get(name, default)
        )

    async def find_project_files(self, cwd: str) -> tuple[list[Path], bool]:
        """Return the config files from the project root to `cwd`, and whether it is trusted."""
        project = await self._find_project(cwd)
        return list(project.configs), bool(project.configs) and project.trusted

    async def read_files(self, *paths: Path) -> list[Json]:
        """Parse TOML files. Invalid parts are omitted and reported in a `configWarning`."""
        return [file.values for file in await self._load_files(*paths)]

    async def _load_host_files(self) -> list[_ParsedFile]:
        """Load the five host-wide files in a single worker thread call."""
        paths = (SYSTEM_FILE, self.user_file, self.adapter_file, MANAGED_FILE, REQUIREMENTS_FILE)
        return await self._load_files(*paths)

    @cache_in_read_scope
    async def _load_files(self, *paths: Path) -> list[_ParsedFile]:
        def read_file(path: Path) -> _ParsedFile:
            parse = _parse_requirements if path is REQUIREMENTS_FILE else _parse_config
            try:
                return self._files.read(path, parse) or MISSING_FILE
            except FileError as error:
                return _ParsedFile({}, {}, errors=[str(error).removeprefix(str(path))])

        started_at = time.monotonic_ns()
        files = await anyio.to_thread.run_sync(
            lambda: [read_file(path) for path in paths], abandon_on_cancel=True
        )
        for path, file in zip(paths, files, strict=True):
            problems = [f"{path}{warning}" for warning in file.warnings]
            problems += [f"{path}{error}. Threads are refused." for error in file.errors]
            self._clients.update_file_warnings(str(path), problems, started_at)
        return files

    async def save(self, *edits: Edit, expected: str | None = None) -> None:
        """Apply `edits` to the adapter's file atomically, or raise `RpcError`.

        `expected` is the version of `merge_user_layers` that the edits are based on.
        """
        async with self._save_lock:
            with await anyio.to_thread.run_sync(self._acquire_file_lock, abandon_on_cancel=True):
                if expected and expected != compute_config_version(
                    merge_user_layers(await self.load_layers())
                ):
                    raise create_write_error(
                        "Configuration was modified since last read. "
                        "Fetch latest version and retry.",
                        "configVersionConflict",
                    )
                # An invalid file raises here: treating it as empty would lose its contents.
                file = await anyio.to_thread.run_sync(
                    self._files.read, self.adapter_file, _parse_config
                )
                before = file.raw_values if file else {}
                (user,) = await self.read_files(self.user_file)
                after = copy.deepcopy(_apply_edits(before, user, edits))
                await self._hooks.fire(hookspecs.config_saving, before=before, after=after)
                # `1 == True` in Python.
                if compute_config_version(after) != compute_config_version(before):
                    await anyio.to_thread.run_sync(self._write_adapter_file, after)

    def _acquire_file_lock(self) -> IO[bytes]:
        """Lock out other processes' saves until the returned file is closed."""
        self.adapter_file.parent.mkdir(0o700, parents=True, exist_ok=True)
        lock = self.adapter_file.with_suffix(".lock").open("wb")
        fcntl.flock(lock, fcntl.LOCK_EX)
        return lock

    def _write_adapter_file(self, values: Json) -> None:
        import tomli_w

        try:
            data = tomli_w.dumps(values).encode()
        except TypeError:
            raise create_write_error(
                "invalid value: invalid type: null, expected any valid TOML value"
            ) from None
        replace_file(self.adapter_file.resolve(), data, 0o600)


def _list_hidden_entries(user: Json, adapter: Json) -> list[Json]:
    """List the `user` values that clients deleted or replaced, unless they changed since."""
    entries = get_nested_value(adapter, HIDDEN_VALUES_KEY)
    return [
        entry
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(key := get_nested_value(entry, ["key"]), list)
        and entry.get("version") == compute_config_version(get_nested_value(user, key))
    ]


def _apply_edits(adapter: Json, user: Json, edits: Sequence[Edit]) -> Json:
    hidden = _list_hidden_entries(user, adapter)
    for edit in edits:
        adapter = edit.apply_to(adapter)
        user_value = get_nested_value(user, edit.key)
        merges = edit.upsert and isinstance(edit.value, dict)
        needs_hiding = edit.value is None or (isinstance(user_value, dict) and not merges)
        entry = {"key": list(edit.key), "version": compute_config_version(user_value)}
        if user_value is not None and needs_hiding and entry not in hidden:
            hidden.append(entry)
    for key in {edit.key[0] for edit in edits}:
        if problem := get_value_error(key, adapter.get(key)):
            raise create_write_error(f"Invalid configuration: {problem}")
    return Edit(HIDDEN_VALUES_KEY, hidden or None).apply_to(adapter)
