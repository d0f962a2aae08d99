"""Claude Code's transcripts, which it deletes after 30 days, and this server's copies of them.

A thread's directory holds:

- ``<session>.jsonl``, a mirror. It is a hard link where possible, so it is free and never stale.
- ``until-<uuid>.jsonl``, a private prefix that ends at that message, for a new session to fork.
- ``<session>.own``, which marks a session that this server wrote and names its Claude home.

Everything here blocks: use a worker thread.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path

from claude_codex.core.api import loads, stage_replacement
from claude_codex.plugins.backends.claude.conversation.plan_files import PlanFiles
from claude_codex.plugins.backends.claude.conversation.transcript_index import Node

OVERLAP_BYTES = 4096
PREFIX_STEM = "until-"
MARKER_SUFFIX = ".own"
# Metadata rows that quote prompts, and can be written before the turn that they belong to.
_OMITTED_FROM_PREFIX = (b'{"type":"queue-operation"', b'{"type":"last-prompt"')


class TranscriptStore:
    """The transcripts of one thread."""

    def __init__(self, directory: Path, claude_home: Path) -> None:
        self.directory = directory
        self.claude_home = claude_home
        self.plan_files = PlanFiles(claude_home, directory.name.partition("@")[0])
        self._originals: dict[str, Path] = {}

    def find_original(self, session_id: str) -> Path | None:
        """The transcript that Claude Code appends to."""
        cached = self._originals.get(session_id)
        if cached and cached.exists():
            return cached
        # The parent directory depends on Claude Code's naming and on the thread's first cwd.
        for path in self.claude_home.glob(f"projects/*/{session_id}.jsonl"):
            self._originals[session_id] = path
            return path
        return None

    def get_mirror_path(self, session_id: str) -> Path:
        return self.directory / f"{session_id}.jsonl"

    def list_candidates(self, session_id: str) -> list[Path]:
        """The files that may hold messages of ``session_id``, in order of preference."""
        stored = sorted(self.directory.glob("*.jsonl"))
        prefixes = [path for path in stored if path.name.startswith(PREFIX_STEM)]
        original = self.find_original(session_id)
        return list(dict.fromkeys([*prefixes, *([original] if original else []), *stored]))

    def mark_own(self, session_id: str) -> None:
        marker = self.directory / (session_id + MARKER_SUFFIX)
        if not marker.exists():
            self.directory.mkdir(0o700, parents=True, exist_ok=True)
            marker.touch(0o600)
            marker.write_bytes(os.fsencode(self.claude_home))

    def update_mirror(self, session_id: str) -> bool:
        """Return whether Claude Code has written a transcript to mirror."""
        if original := self.find_original(session_id):
            self.directory.mkdir(0o700, parents=True, exist_ok=True)
            _sync_mirror(original, self.get_mirror_path(session_id))
        return original is not None

    def write_prefix(self, source: Path, node: Node) -> Path:
        """Copy ``source`` up to ``node`` into a private file, with private plan files.

        ``--resume-session-at`` alone would apply a later compaction, and fail on later damage.
        """
        replacements = self.plan_files.copy_plans(_read_prefix(source, node))
        self.directory.mkdir(0o700, parents=True, exist_ok=True)
        with stage_replacement(prefix := self.get_prefix_path(node)) as temporary_path:
            temporary_path.touch(0o600)
            with temporary_path.open("wb") as file:
                for line in _read_prefix(source, node):
                    for old, new in replacements.items():
                        line = line.replace(old, new)
                    file.write(line)
        return prefix

    def get_prefix_path(self, node: Node) -> Path:
        return self.directory / f"{PREFIX_STEM}{node.uuid}.jsonl"


def _read_prefix(path: Path, node: Node) -> Iterator[bytes]:
    offset = 0
    with path.open("rb") as file:
        for line in file:
            if not line.startswith(_OMITTED_FROM_PREFIX):
                yield line
            if (offset := offset + len(line)) >= node.end_offset:
                return


def contains_message(path: Path, message_id: str) -> bool:
    """Whether a transcript has a message."""
    marker = _build_message_marker(message_id)
    return any(marker in entry for entry in read_lines(path))


def read_texts_after(path: Path, message_id: str | None) -> list[str]:
    """The text blocks of the messages after `message_id`."""
    entries, texts = read_lines(path), list[str]()
    if message_id:
        marker = _build_message_marker(message_id)
        entries = islice(dropwhile(lambda entry: marker not in entry, entries), 1, None)
    for entry in entries:
        with suppress(ValueError, KeyError, TypeError):  # Not a message, or truncated by a kill.
            fields = loads(entry)
            if fields["type"] in ("user", "assistant"):
                texts += [b["text"] for b in fields["message"]["content"] if b["type"] == "text"]
    return texts


def _build_message_marker(message_id: str) -> bytes:
    """Return bytes that occur in the entry of this message, or of a steer under another uuid."""
    return f'uuid":"{message_id}"'.encode()


def iter_temporary_directories(environment: Mapping[str, str], session_id: str) -> Iterator[Path]:
    """Yield the existing temporary directories of ``session_id``, which hold its task output."""
    roots = (environment.get("CLAUDE_CODE_TMPDIR"), environment.get("TMPDIR"), "/tmp")
    for root in dict.fromkeys(filter(None, roots)):
        yield from Path(root).glob(f"claude-{os.getuid()}/*/{session_id}")


def read_lines(path: Path) -> Iterator[bytes]:
    """Stream the lines, since a transcript can have hundreds of megabytes."""
    with suppress(OSError), path.open("rb") as file:
        yield from file


def _sync_mirror(original: Path, mirror: Path) -> None:
    if mirror.exists() and (mirror.samefile(original) or _append_new_bytes(original, mirror)):
        return
    if mirror.exists() and mirror.stat().st_size > original.stat().st_size:
        return  # The original was truncated or recreated, so the mirror is the better source.
    with stage_replacement(mirror) as temporary_path:
        try:
            os.link(original, temporary_path)
        except OSError:  # They are on different file systems.
            shutil.copy(original, temporary_path)


def _append_new_bytes(original: Path, mirror: Path) -> bool:
    """Append the new bytes of `original`. Return False if it was rewritten."""
    start = max(0, mirror.stat().st_size - OVERLAP_BYTES)
    with original.open("rb") as source, mirror.open("r+b") as target:
        source.seek(start)
        target.seek(start)
        tail = target.read()
        if source.read(len(tail)) != tail:
            return False
        shutil.copyfileobj(source, target)
    return True
