"""Paths that a thread may not read or write, whatever its sandbox allows."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import PurePath

UNSUPPORTED_CHARACTERS = frozenset("[{\\")
"""Claude Code's search tools or its sandbox ignore a deny rule that contains one of these."""
_ESCAPED_CHARACTER = re.compile(r"\[([*?\[])\]")


def has_wildcard(pattern: str) -> bool:
    return bool(re.search(r"[*?\[]", _ESCAPED_CHARACTER.sub("", pattern)))


def unescape_glob(pattern: str) -> str:
    """The inverse of `glob.escape`."""
    return _ESCAPED_CHARACTER.sub(r"\1", pattern)


@dataclass(frozen=True)
class PathRules:
    """Absolute glob patterns. Each covers the subtrees of the paths that it matches."""

    denied: tuple[str, ...] = ()
    """Neither readable nor writable."""
    read_only: tuple[str, ...] = ()
    """Readable only. These have no wildcards."""

    def __bool__(self) -> bool:
        return bool(self.denied or self.read_only)

    def includes(self, other: PathRules) -> bool:
        return {*other.denied} <= {*self.denied} and {*other.read_only} <= {*self.read_only}

    def add_link_targets(self) -> PathRules:
        """Return these rules plus a copy of each with its symlinks resolved. Blocks."""

        def extend(patterns: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys([*patterns, *map(_resolve_links, patterns)]))

        return PathRules(extend(self.denied), extend(self.read_only))

    def format_deny_rules(self) -> list[str]:
        """As permission rules of Claude Code, in which only ``//`` starts an absolute path."""
        return [
            *(f"Read(/{pattern})" for pattern in self.denied),
            *(f"Edit(/{pattern})" for pattern in (*self.denied, *self.read_only)),
        ]

    def forbids(self, path: str, write: bool) -> bool:
        """Whether a rule covers ``path``, which has its links resolved. Blocks."""
        patterns = [*self.denied, *(self.read_only if write else ())]
        candidates = [PurePath(path), *PurePath(path).parents]
        return any(
            candidate.full_match(pattern, case_sensitive=False)
            for pattern in map(_resolve_links, patterns)
            for candidate in candidates
        )

    def list_literal_paths(self) -> list[str]:
        """The paths of the rules that have no wildcard."""
        return [unescape_glob(p) for p in (*self.denied, *self.read_only) if not has_wildcard(p)]

    def expand_denied(self) -> list[str]:
        """The existing paths that `denied` matches, with links resolved. Blocks."""
        matches = {
            os.path.realpath(path)
            for pattern in self.denied
            for path in glob.iglob(pattern, recursive=True, include_hidden=True)
            if os.path.exists(path)
        }
        return sorted(
            path for path in matches if matches.isdisjoint(map(str, PurePath(path).parents))
        )

    def expand_read_only(self) -> list[str]:
        """The paths of `read_only`, existing or not, with links resolved. Blocks."""
        return [os.path.realpath(unescape_glob(pattern)) for pattern in self.read_only]


def _resolve_links(pattern: str) -> str:
    """``pattern`` with the links in its leading literal segments resolved. Blocks."""
    parts = PurePath(pattern).parts
    count = next((index for index, part in enumerate(parts) if has_wildcard(part)), len(parts))
    prefix = os.path.realpath(unescape_glob(os.path.join(*parts[:count])))
    return os.path.join(glob.escape(prefix), *parts[count:])
