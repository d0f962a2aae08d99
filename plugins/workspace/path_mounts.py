"""The bubblewrap arguments that enforce a thread's or a profile's `PathRules`."""

import os
from collections.abc import Sequence
from pathlib import Path

from claude_codex.core.api import PathRules, is_inside


def build_mounts(
    path_rules: PathRules, writable_roots: Sequence[str], protected_paths: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Return the arguments that follow the writable roots, and those that go last. Blocks."""
    denied_paths, read_only_paths = path_rules.expand_denied(), path_rules.expand_read_only()
    # A mount point cannot be renamed, so no command can evade a rule by moving a parent.
    paths = [*denied_paths, *read_only_paths, *protected_paths]
    parents = {str(parent) for path in paths for parent in Path(path).parents}
    parent_mounts = []
    for parent in sorted(parents):
        if is_inside(parent, writable_roots):
            parent_mounts += ["--bind-try", parent, parent]
    masks = []
    for path in read_only_paths:
        masks += ["--ro-bind-try", path, path]
    for path in denied_paths:
        if os.path.isdir(path):
            masks += ["--perms", "000", "--tmpfs", path, "--remount-ro", path]
        else:  # The mount is `nodev`, so opening the file fails.
            masks += ["--ro-bind", os.devnull, path]
    return parent_mounts, masks
