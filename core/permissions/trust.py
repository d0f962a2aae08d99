"""Decides which projects may load their own hooks, servers, agents and allow rules."""

import os
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import anyio

from claude_codex.core.config import Config, Edit, Layer
from claude_codex.core.config.file_reader import FileError, FileReader
from claude_codex.core.config.parsers import parse_json
from claude_codex.core.config.read_scope import cache_in_read_scope
from claude_codex.core.rpc.clients import ClientRegistry
from claude_codex.core.settings import Environment
from claude_codex.core.util.git import run_git
from claude_codex.core.util.git_root import find_checkout, git_pointer
from claude_codex.core.util.jsonio import Json

CODEX_CONFIG = Path(".codex", "config.toml")
LOCAL_SETTINGS = Path(".claude", "settings.local.json")


@dataclass(frozen=True)
class Project:
    """A project and its trust state. All paths have symlinks resolved."""

    root: Path
    """The top of the checkout, or the directory itself outside a repository that git accepts."""
    main: Path
    """The directory that trust is recorded for: a worktree's main checkout, else `root`."""
    directories: tuple[Path, ...]
    """The directories from `root` down to the queried directory."""
    trusted: bool = False
    repository_settings: frozenset[Path] = frozenset()
    """The files in `local_settings` that may come from the repository."""
    configs: tuple[Path, ...] = ()
    """The Codex config files in `directories`, except the user's own."""
    exists: bool = True
    """Whether the queried directory exists."""
    marked_untrusted: bool = False
    """Codex's config sets the trust level to ``untrusted``, rather than leaving it unset."""

    @property
    def local_settings(self) -> list[Path]:
        """The possible ``settings.local.json`` paths. Claude Code keeps a worktree's in `main`."""
        return [
            directory / LOCAL_SETTINGS
            for directory in dict.fromkeys((self.main, *self.directories))
        ]

    @property
    def has_only_user_local_settings(self) -> bool:
        """Whether every ``settings.local.json`` here is the user's own."""
        return not self.repository_settings

    def allows_instruction_file(self, path: Path) -> bool:
        """Return whether `path` may be sent to the agent without approval. Blocking.

        An untrusted repository could symlink an instruction file to a secret outside it.
        """
        return self.trusted or Path(os.path.realpath(path)).is_relative_to(self.root)


class _ProjectScan(NamedTuple):
    project: Project
    names: tuple[str, ...]
    """The paths under which a Codex config may list the project, most specific first."""
    unverified_settings: tuple[Path, ...]
    """Local settings files that are the user's unless git tracks them."""
    index_version: tuple[int, ...]


class Trust:
    def __init__(
        self,
        env: Environment,
        config: Config,
        files: FileReader,
        clients: ClientRegistry,
        bridge_switch: str,
    ) -> None:
        """If the variable `bridge_switch` is set, it holds the user's Claude Code directory."""
        self._env = env
        self._config = config
        self._files = files
        self._clients = clients
        self._bridge_switch = bridge_switch
        self.bridged = bool(env.get_switch(bridge_switch))
        """Whether plugins supply Claude Code's config instead of Claude Code loading it."""
        configured_home = env.variables.get(
            bridge_switch if self.bridged else "CLAUDE_CONFIG_DIR", ""
        ).strip()
        self.claude_home = Path(env.expand_user(configured_home or "~/.claude")).absolute()
        """The user's Claude Code directory."""
        default_home = env.user_home / ".claude"
        is_custom_home = self.claude_home != default_home and not is_same_file(
            self.claude_home, default_home
        )
        state_in_claude_home = is_custom_home or (configured_home and not self.bridged)
        self.claude_state_file = (
            self.claude_home if state_in_claude_home else env.user_home
        ) / ".claude.json"
        """Where Claude Code records trust and the user's MCP servers."""
        self._tracked_cache: dict[tuple[Path, ...], tuple[tuple[int, ...], frozenset[Path]]] = {}

    @cache_in_read_scope
    async def project(self, cwd: str | Path) -> Project:
        """Return the project that contains `cwd`, as it is on disk now."""
        layers = await self._config.load_layers()
        scan = await anyio.to_thread.run_sync(
            self._scan_with_trust, Path(cwd), layers, abandon_on_cancel=True
        )
        repository_settings = scan.project.repository_settings | await self._find_tracked_settings(
            scan
        )
        if (main := scan.project.main) != scan.project.root:
            main_scan = await anyio.to_thread.run_sync(
                _scan_project,
                main,
                self._config.user_file,
                self._env.variables,
                abandon_on_cancel=True,
            )
            repository_settings |= (
                main_scan.project.repository_settings | await self._find_tracked_settings(main_scan)
            )
        return replace(scan.project, repository_settings=repository_settings)

    async def set_trusted(self, cwd: str | Path, trusted: bool) -> Path:
        """Set the trust level of the project that contains `cwd`. Return its main checkout."""
        main = (await self.project(cwd)).main
        adapter_layer = next(
            layer for layer in await self._config.load_layers() if layer.name == "adapter"
        )
        saved = adapter_layer.values.get("projects")
        # An entry saved for a subdirectory, worktree or symlink would take precedence.
        names = [str(main)] + [
            name
            for name in (saved if isinstance(saved, dict) else ())
            if os.path.isabs(name) and (await self.project(name)).main == main
        ]
        level = "trusted" if trusted else "untrusted"
        await self._config.save(*(Edit(("projects", n, "trust_level"), level) for n in names))
        return main

    def require_bridge(self, switch: str) -> bool:
        """Return `bridged`. If it is False, warn clients that `switch` has no effect."""
        if not self.bridged:
            self._clients.warn(f"{switch} does nothing until {self._bridge_switch} is set.")
        return self.bridged

    def _scan_with_trust(self, cwd: Path, layers: list[Layer]) -> _ProjectScan:
        scan = _scan_project(cwd, self._config.user_file, self._env.variables)
        level = layer_name = None
        for layer in reversed(layers):
            levels = [
                _get_project_entry(layer.values, name).get("trust_level") for name in scan.names
            ]
            if level := next(filter(None, levels), None):
                layer_name = layer.name
                break
        trusted = level == "trusted"
        # `claude-codex trust --revoke` writes the adapter layer, and overrides Claude's dialog.
        if not trusted and layer_name not in ("adapter", "flags"):
            trusted = self._is_trusted_in_claude_code(scan.project.main)
        project = replace(scan.project, trusted=trusted, marked_untrusted=level == "untrusted")
        return scan._replace(project=project)

    def _is_trusted_in_claude_code(self, root: Path) -> bool:
        state: Json = {}
        with suppress(FileError):  # Claude Code may be writing it.
            state = self._files.read(self.claude_state_file, parse_json) or {}
        return _get_project_entry(state, str(root)).get("hasTrustDialogAccepted") is True

    async def _find_tracked_settings(self, scan: _ProjectScan) -> frozenset[Path]:
        files, root = scan.unverified_settings, scan.project.root
        if not files:
            return frozenset()
        cached = self._tracked_cache.get(files)
        if cached is None or cached[0] != scan.index_version:
            listing = await run_git(self._env.variables, str(root), "ls-files", "-z")
            if listing is None:
                return frozenset(files)
            tracked = await anyio.to_thread.run_sync(_filter_tracked_files, listing, root, files)
            cached = self._tracked_cache[files] = scan.index_version, tracked
        return cached[1]


def is_same_file(first: str | Path, second: str | Path) -> bool:
    """Return whether two paths refer to the same existing file or directory. Blocking."""
    try:
        return os.path.samefile(first, second)
    except OSError, ValueError:
        return False


def list_path_aliases(real: str, cwd: str | Path) -> list[str]:
    """Return the paths by which `cwd` reaches `real` through symlinks, then `real`. Blocking."""
    path = Path(os.path.abspath(cwd))
    with suppress(ValueError):  # Raised for a path that contains a NUL.
        if os.path.realpath(path) != str(path):
            return [*(str(f) for f in (path, *path.parents) if os.path.realpath(f) == real), real]
    return [real]


def _get_project_entry(values: Json, name: str) -> Json:
    projects = values.get("projects")
    entry = projects.get(name) if isinstance(projects, dict) else None
    return entry if isinstance(entry, dict) else {}


def _scan_project(cwd: Path, user_config: Path, env: Mapping[str, str]) -> _ProjectScan:
    real = Path(os.path.abspath(cwd))
    with suppress(ValueError):  # Raised for a path that contains a NUL.
        real = Path(os.path.realpath(cwd))
    ancestors = [real, *real.parents]
    checkout = find_checkout(real, env)
    top = checkout.root if checkout and checkout.accepted else None
    root = top or real
    directories = tuple(reversed(ancestors[: ancestors.index(root) + 1]))
    git_dir = _find_verified_git_dir(top) if top else None
    common = git_dir.parent.parent if git_dir and git_dir != root / ".git" else None
    main = common.parent if common and common.name == ".git" else root

    local = [f / LOCAL_SETTINGS for f in directories if os.path.lexists(f / LOCAL_SETTINGS)]
    repository_settings = {
        f for f in local if os.path.realpath(f) != str(f) or (checkout and not git_dir)
    }
    unverified_settings = tuple(f for f in local if f not in repository_settings) if git_dir else ()
    index_version: tuple[int, ...] = ()
    if git_dir and unverified_settings:
        with suppress(OSError):
            index = os.stat(git_dir / "index")
            index_version = index.st_ino, index.st_size, index.st_ctime_ns
    names = (os.path.abspath(cwd), str(real), *list_path_aliases(str(root), cwd), str(main))
    exists = os.path.isdir(real)
    config_files = filter(
        os.path.isfile, (directory / CODEX_CONFIG for directory in directories if exists)
    )
    configs = tuple(f for f in config_files if os.path.realpath(f) != os.path.realpath(user_config))
    project = Project(
        root, main, directories, False, frozenset(repository_settings), configs, exists
    )
    return _ProjectScan(project, names, unverified_settings, index_version)


def _find_verified_git_dir(root: Path) -> Path | None:
    """A repository controls its ``.git`` file, so accept it only if git's record points back."""
    link = root / ".git"
    if os.path.islink(link):
        return None
    if os.path.isdir(link):
        return link
    git_dir = git_pointer(link, "gitdir:")
    if git_dir and git_dir.parent.name == "worktrees" and git_pointer(git_dir / "gitdir") == link:
        return git_dir
    return None


def _filter_tracked_files(listing: bytes, root: Path, files: tuple[Path, ...]) -> frozenset[Path]:
    """Return the `files` that git tracks or that are in a submodule, ignoring case and form."""

    # The file system may be case- or normalization-insensitive.
    def normalize_path(text: str) -> str:
        return unicodedata.normalize("NFKD", text).casefold()

    names = normalize_path("\0" + os.fsdecode(listing))
    paths = {file: (file.relative_to(root), file.parent.relative_to(root)) for file in files}
    return frozenset(
        f for f in files if any(normalize_path(f"\0{path}\0") in names for path in paths[f])
    )
