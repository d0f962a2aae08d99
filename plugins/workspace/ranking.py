"""Ranks paths against a query. The matcher releases the GIL, so this suits a worker thread."""

import heapq
import os
from collections.abc import Iterable
from typing import NamedTuple

from frizbee import Haystacks, Matcher, Scoring

from claude_codex.core.api import wire
from claude_codex.plugins.workspace.walker import replace_invalid_utf8

MAX_RESULTS = 50
NAME_BONUS = 24
"""Users type file names, so a match in the name outranks one spread across directories."""
SCORING = Scoring(
    gap_open_penalty=8, delimiter_bonus=8, capitalization_bonus=8, matching_case_bonus=1
)


class Shard:
    """An immutable subset of a tree's relative paths. Directory paths end in a slash."""

    def __init__(self, entries: list[str]) -> None:
        # On equal scores the matcher keeps the first entry, so sort the shortest first.
        by_length = sorted(
            (e if e.isascii() else replace_invalid_utf8(e) for e in entries), key=len
        )
        self.entries = tuple(by_length)  # The garbage collector skips a tuple of strings.
        paths = [entry.rstrip("/") for entry in self.entries]
        self.paths = Haystacks(paths)
        self.names = Haystacks([path.rpartition("/")[2] for path in paths])


class ScoredMatch(NamedTuple):
    """Sorts with the best match first."""

    negated_score: int
    matched_length: int
    length: int
    entry: str
    root: str
    is_name_match: bool


def rank_paths(query: str, shards: Iterable[tuple[str, Shard]]) -> list[wire.FuzzyFileSearchResult]:
    """Return the best matches in `shards`, as (root, shard). Every query word must match."""
    if not (words := list(dict.fromkeys(query.split()))):
        return []
    matcher = Matcher.from_patterns(words, max_items=MAX_RESULTS, casing="ignore", scoring=SCORING)
    hits = [hit for root, shard in shards for hit in _iter_matches(matcher, root, shard)]
    best: dict[tuple[str, str], ScoredMatch] = {}
    for hit in heapq.nsmallest(2 * MAX_RESULTS, hits):  # A path may match twice.
        best.setdefault((hit.root, hit.entry), hit)
    return [_build_result(matcher, hit) for hit in list(best.values())[:MAX_RESULTS]]


def _iter_matches(matcher: Matcher, root: str, shard: Shard) -> Iterable[ScoredMatch]:
    for match in matcher.match_list(shard.paths):
        entry = shard.entries[match.index]
        yield ScoredMatch(-match.score, len(entry), len(entry), entry, root, False)
    for match in matcher.match_list(shard.names):
        entry = shard.entries[match.index]
        name_length = len(entry) - entry.rfind("/", 0, -1)
        yield ScoredMatch(-match.score - NAME_BONUS, name_length, len(entry), entry, root, True)


def _build_result(matcher: Matcher, hit: ScoredMatch) -> wire.FuzzyFileSearchResult:
    path = hit.entry.rstrip("/")
    name = path.rpartition("/")[2]
    text = name if hit.is_name_match else path
    match = matcher.match_one_indices(text, 0)
    start, encoded = len(path) - len(text), text.encode()
    # The matcher counts bytes, and clients count characters.
    offsets = {
        len(encoded[:byte_offset].decode(errors="ignore"))
        for byte_offset in (match.indices if match else ())
    }
    # Symlink.
    is_directory = hit.entry.endswith("/") or os.path.isdir(os.path.join(hit.root, path))
    return {
        "root": hit.root,
        "path": path,
        "match_type": "directory" if is_directory else "file",
        "file_name": name,
        "score": -hit.negated_score,
        "indices": sorted(start + offset for offset in offsets),
    }
