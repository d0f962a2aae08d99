"""The paths that a thread may write without leaving its sandbox."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# These set an agent's permissions, or name programs that run outside any sandbox.
PROJECT_SETTINGS = (".claude", ".codex", ".mcp.json")
_SETTINGS_FILES = (".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml")


def is_inside(path: str, roots: Iterable[str]) -> bool:
    return any(os.path.commonpath([path, root]) == root for root in roots)


@dataclass(frozen=True)
class WritablePaths:
    """All paths are absolute, with symlinks resolved."""

    roots: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    """Settings paths. A write to one needs approval, even inside `roots`."""

    @classmethod
    def resolve(
        cls, roots: Iterable[str], homes: Iterable[Path], files: Iterable[Path]
    ) -> WritablePaths:
        """Resolve the paths. `homes` and `files` hold the user's own settings. Blocking."""
        real_roots = tuple(dict.fromkeys(map(os.path.realpath, roots)))
        names = (*PROJECT_SETTINGS, *_SETTINGS_FILES)
        paths = [
            *homes,
            *files,
            *(os.path.join(root, name) for root in real_roots for name in names),
        ]
        protected_paths = sorted({os.path.realpath(str(path)) for path in paths})
        # A worktree may be inside one of `homes`.
        protected_paths = [
            path
            for path in protected_paths
            if not any(is_inside(root, [path]) for root in real_roots)
        ]
        return cls(
            real_roots,
            tuple(
                p for n, p in enumerate(protected_paths) if not is_inside(p, protected_paths[:n])
            ),
        )

    def allows_write(self, path: str) -> bool:
        return is_inside(path, self.roots) and not self.is_protected(path)

    def is_protected(self, path: str) -> bool:
        """The comparison ignores case, as some file systems do."""
        if is_inside(path.casefold(), map(str.casefold, self.protected)):
            return True
        root = max((root for root in self.roots if is_inside(path, [root])), key=len, default="")
        names = path.removeprefix(root).casefold().split(os.sep)
        return any(name in (".git", *PROJECT_SETTINGS) for name in names)
