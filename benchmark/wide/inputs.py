"""Generated threads, files, diffs and transcripts. Each is created once, on first use."""

import random
import subprocess
import uuid
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from claude_codex.core.api import App, Options, Thread, Turn, create_agent_message, dumps, uuid7
from claude_codex.core.testing import Scratch

RARE_WORD = "zanzibar"
"""Occurs in 1% of the threads, and in 1% of the long thread's turns."""


@dataclass(frozen=True)
class InputSize:
    name: str
    thread_count: int
    turn_count: int
    file_count: int
    diff_bytes: int
    stream_count: int
    transcript_count: int


SIZES = (
    InputSize("small", 100, 30, 5_000, 10_000, 1, 50),
    InputSize("large", 10_000, 3_000, 500_000, 10_000_000, 20, 5_000),
)


class Inputs:
    def __init__(self, scratch: Scratch, size: InputSize) -> None:
        self._scratch, self._size = scratch, size
        self._random = random.Random(0)
        syllables = [a + b for a in "bcdfghklmnprstvw" for b in "aeiou"]
        self.words = ["".join(self._random.choices(syllables, k=2 + n % 3)) for n in range(5000)]
        """Ordered by descending frequency, which follows Zipf's law."""
        self._weights = list(accumulate(1 / rank for rank in range(1, 5001)))
        self._thread_ids: list[str] = []

    def generate_text(self, word_count: int, separator: str = " ") -> str:
        return separator.join(
            self._random.choices(self.words, cum_weights=self._weights, k=word_count)
        )

    async def ensure_threads(self) -> list[str]:
        """Return the stored thread ids. The first thread is long; the others have one turn."""
        if not self._thread_ids:
            app = App(self._scratch.env)
            async with app.open_storage():
                for index in range(self._size.thread_count):
                    thread = Thread(str(self._scratch.project), preview=self.generate_text(12))
                    thread.backend, thread.options = "mock", Options("mock")
                    await app.store.add_thread(thread)
                    for turn in range(1 if index else self._size.turn_count):
                        await self._add_turn(app, thread, has_rare_word=(index + turn) % 100 == 7)
                    self._thread_ids.append(thread.id)
        return self._thread_ids

    async def _add_turn(self, app: App, thread: Thread, has_rare_word: bool) -> None:
        turn = Turn(app, thread, "user", thread.options)
        user_input = {
            "type": "text",
            "text": self.generate_text(20) + f" {RARE_WORD}" * has_rare_word,
            "text_elements": [],
        }
        command_fields = {
            "command": "make",
            "cwd": thread.cwd,
            "commandActions": [],
            "status": "completed",
        }
        items: list[Any] = [
            {"type": "userMessage", "id": uuid7(), "content": [user_input]},
            {"type": "reasoning", "id": uuid7(), "summary": [self.generate_text(30)]},
            {
                "type": "commandExecution",
                "id": uuid7(),
                "aggregatedOutput": self.generate_text(100),
                **command_fields,
            },
            create_agent_message(self.generate_text(80), "final_answer"),
        ]
        for item in items:
            await turn.complete_item(item)
        turn.status, turn.completed_at, thread.last_turn_id = "completed", turn.started_at, turn.id
        await turn.save()

    @cached_property
    def tree(self) -> Path:
        """A repository with ten files and ten subdirectories per directory."""
        directories = [self._create_repository("tree")]
        for index in range(self._size.file_count // 10):
            directories.append(directories[index // 10] / f"{self.generate_text(1)}{index % 10}")
            directories[-1].mkdir()
            for extension in ("py", "ts", "tsx", "md", "json", "rs", "go", "c", "h", "css"):
                open(f"{directories[-1]}/{self.generate_text(2, '_')}.{extension}", "w").close()
        return directories[0]

    @cached_property
    def checkout(self) -> Path:
        """A repository that differs from its remote by one file, ``changed``."""
        root = self._create_repository("checkout")
        self._run_git(root, "commit", "--allow-empty", "--message=Start")
        self._run_git(root, "update-ref", "refs/remotes/origin/main", "HEAD")
        lines = (f"{self.generate_text(12):99.99}\n" for _ in range(self._size.diff_bytes // 100))
        (root / "changed").write_text("".join(lines))
        return root

    @cached_property
    def transcripts(self) -> Path:
        """A Claude Code config directory with terminal sessions of ten turns, in 50 projects."""
        config_directory = self._scratch.root / "terminal"
        for index in range(self._size.transcript_count):
            session, parent, lines = str(uuid.uuid4()), None, []
            for role in ("user", "assistant") * 10:
                content = [{"type": "text", "text": self.generate_text(40)}]
                entry = {"parentUuid": parent, "type": role, "uuid": (parent := str(uuid.uuid4()))}
                message = {"id": parent, "role": role, "content": content}
                session_fields = {"cwd": str(self._scratch.project), "sessionId": session}
                lines.append(dumps({**entry, **session_fields, "message": message}).decode() + "\n")
            self._scratch.write(
                config_directory / f"projects/{index % 50}/{session}.jsonl", "".join(lines)
            )
        return config_directory

    def _create_repository(self, name: str) -> Path:
        root = self._scratch.write(self._scratch.root / name / ".gitignore", "*.o\nbuild/\n").parent
        self._run_git(root, "init")
        return root

    def _run_git(self, root: Path, *args: str) -> None:
        git = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")
        subprocess.run([*git, *args], cwd=root, env=self._scratch.env, capture_output=True)
