"""An incrementally updated index of the paths under one root. Blocks: use a worker thread."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from claude_codex.plugins.workspace.ranking import Shard
from claude_codex.plugins.workspace.walker import (
    IGNORE_FILES,
    WalkEntry,
    get_ctime_ns,
    replace_invalid_utf8,
    walk_directory,
    walk_in_subprocess,
)

MAX_ENTRIES = 1_000_000
SHARD_SIZE = 8192


class FileTree:
    """Rescans only the directories whose ctime changed, as it does when an entry is added or
    removed.

    This needs no file watches, which are limited and would use CPU between searches.
    """

    def __init__(self, root: str) -> None:
        self.shards: list[Shard] = []
        """Safe to read at any time. It grows during the first walk, and is replaced after that."""
        self.cancelled = threading.Event()
        self._root = os.path.join(os.path.realpath(root), "")
        # Only numbers, strings and tuples of strings, which the garbage collector skips.
        self._directory_ctimes: dict[str, int | None] = {}
        self._children: dict[str, tuple[str, ...]] = {}
        self._ignore_file_ctimes: dict[str, int | None] = {}

    def refresh(self) -> None:
        if not self._directory_ctimes:
            return self._rebuild_shards(self.shards)
        root, previous_ctimes = self._root, dict(self._ignore_file_ctimes)
        added: list[str] = []
        removed: set[str] = set()
        for entry in [
            e for e, ctime in self._directory_ctimes.items() if get_ctime_ns(root + e) != ctime
        ]:
            if entry in self._directory_ctimes:  # Unless it was removed with its parent.
                before, after = (
                    set(self._children[entry]),
                    set(self._scan_directory(entry, recursive=False)),
                )
                removed.update(map(replace_invalid_utf8, self._remove_entries(before - after)))
                for new in after - before:
                    added += (
                        [new, *self._scan_directory(new, recursive=True)]
                        if new.endswith("/")
                        else [new]
                    )
        if any(
            get_ctime_ns(path) != previous_ctimes.get(path) for path in self._ignore_file_ctimes
        ):
            self._rebuild_shards([])
        elif added or removed:
            # Rebuild only the shards that lose an entry, and the last one if it is not full.
            retained_shards = [shard for shard in self.shards if removed.isdisjoint(shard.entries)]
            retained_shards = (
                retained_shards[:-1]
                if retained_shards and len(retained_shards[-1].entries) < SHARD_SIZE
                else retained_shards
            )
            other_entries = (
                entry for s in self.shards if s not in retained_shards for entry in s.entries
            )
            self._publish_shards(
                chain((entry for entry in other_entries if entry not in removed), added),
                retained_shards,
            )
        return None

    def _rebuild_shards(self, shards: list[Shard]) -> None:
        ancestor_ignore_files = (
            f"{ancestor}/{name}"
            for ancestor in Path(self._root).parents
            for name in IGNORE_FILES.values()
        )
        self._directory_ctimes, self._children, self._ignore_file_ctimes = (
            {},
            {},
            {path: get_ctime_ns(path) for path in ancestor_ignore_files},
        )
        try:
            with closing(walk_in_subprocess(self._root)) as walk_entries:
                self._publish_shards(self._record_entries(walk_entries, "", recursive=True), shards)
        except OSError:
            self._directory_ctimes, self.shards = {}, []  # So that the next refresh starts again.
            raise

    def _publish_shards(self, entries: Iterator[str], shards: list[Shard]) -> None:
        remaining_capacity = MAX_ENTRIES - sum(len(shard.entries) for shard in shards)
        while batch := list(islice(entries, SHARD_SIZE)):
            if remaining_capacity > 0:
                shards.append(Shard(batch[:remaining_capacity]))
            remaining_capacity -= len(batch)
        self.shards = shards

    def _remove_entries(self, entries: Iterable[str]) -> Iterator[str]:
        """Remove and yield `entries` and all their descendants."""
        for entry in entries:
            yield entry
            self._directory_ctimes.pop(entry, None)
            yield from self._remove_entries(self._children.pop(entry, ()))

    def _scan_directory(self, start_directory: str, recursive: bool) -> Iterator[str]:
        return self._record_entries(
            walk_directory(self._root, start_directory, recursive), start_directory, recursive
        )

    def _record_entries(
        self, walk_entries: Iterator[WalkEntry], start_directory: str, recursive: bool
    ) -> Iterator[str]:
        """Record `walk_entries`, and yield the entries under `start_directory`."""
        children_by_directory: dict[str, list[str]] = {}
        for entry, ctime_ns in islice(walk_entries, MAX_ENTRIES):
            if self.cancelled.is_set():
                break
            if entry.startswith("/"):
                self._ignore_file_ctimes[entry] = ctime_ns
                continue
            if entry != start_directory:
                if (
                    siblings := children_by_directory.get(entry[: entry.rfind("/", 0, -1) + 1])
                ) is None:
                    continue  # Its directory appeared during the walk; the next refresh scans it.
                siblings.append(entry)
                yield entry
            if entry == start_directory or (recursive and entry.endswith("/")):
                self._directory_ctimes[entry], children_by_directory[entry] = ctime_ns, []
        self._children.update(
            (directory, tuple(entries)) for directory, entries in children_by_directory.items()
        )
