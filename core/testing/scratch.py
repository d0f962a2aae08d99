"""An isolated home directory, project and environment."""

import json
import os
from pathlib import Path


class Scratch:
    """Programs started with `env` inherit neither the real user's home nor credentials."""

    def __init__(self, root: Path, model_url: str = "http://127.0.0.1:9") -> None:
        self.root = root.resolve()
        self.home = self.root / "home"
        self.project = self.root / "project"
        self.codex_home = self.home / ".codex"
        self.claude_home = self.home / ".claude"
        self.state = self.codex_home / "claude-codex-adapter"
        for directory in (self.codex_home, self.claude_home, self.project, self.root / "tmp"):
            directory.mkdir(0o700, parents=True, exist_ok=True)
        self.env = {
            "HOME": str(self.home),
            "CODEX_HOME": str(self.codex_home),
            "TMPDIR": str(self.root / "tmp"),
            "PATH": os.defpath,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": "scripted-model-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def write(self, path: str | Path, content: object = "") -> Path:
        """Create a file and its parent directories, relative to the project. Non-text
        becomes JSON.
        """
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        return file

    def trust(self) -> None:
        """Trust the project, as Codex records it."""
        with (self.codex_home / "config.toml").open("a") as config:
            config.write(f'\n[projects."{self.project}"]\ntrust_level = "trusted"\n')
