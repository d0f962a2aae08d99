"""Extracts searchable text, and matches it literally with Unicode case folding."""

import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from claude_codex.core.api import casefold, loads

CONTEXT_BEFORE_CHARS, CONTEXT_AFTER_CHARS = 49, 96


def iter_messages(db: sqlite3.Connection, seq: int) -> Iterator[tuple[str, str]]:
    """Yield the id and text of each user message and final answer in turn `seq`."""
    query = """SELECT body FROM items WHERE turn_seq = ?
        AND type IN ('userMessage', 'agentMessage') ORDER BY position"""
    for item in (loads(body) for (body,) in db.execute(query, (seq,))):
        if item["type"] == "userMessage":
            yield item["id"], "\n".join(p["text"] for p in item["content"] if p["type"] == "text")
        elif item.get("phase") != "commentary":
            yield item["id"], item["text"]


def iter_matches(text: str, term: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of case-folded `term` in `text`. Folding may lengthen it (ß to ss)."""
    folded = casefold(text)
    start = folded.find(term)
    has_same_offsets = start < 0 or len(folded) == len(text)
    end_offsets = (
        range(1, len(text) + 1)
        if has_same_offsets
        else [*accumulate(map(len, map(casefold, text)))]
    )
    while start >= 0:
        end = start + len(term)
        yield bisect_right(end_offsets, start), bisect_right(end_offsets, end - 1) + 1
        start = folded.find(term, end)


def build_snippet(text: str, start: int, end: int) -> tuple[str, int, int]:
    """Return a match with its context, and its range in that snippet in UTF-16 code units."""
    before = text[max(0, start - CONTEXT_BEFORE_CHARS) : start]
    before = f"... {before}" if start > CONTEXT_BEFORE_CHARS else before
    after = text[end : end + CONTEXT_AFTER_CHARS] + (
        " ..." if end + CONTEXT_AFTER_CHARS < len(text) else ""
    )
    matched_text = text[start:end]
    return (
        before + matched_text + after,
        _count_utf16_units(before),
        _count_utf16_units(before + matched_text),
    )


def _count_utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
