"""``runtime.env``: the user's settings, as a shell fragment that the shim runs first.

Every command loads it, so slow imports are deferred until they are needed.
"""

import fcntl
import marshal
import os
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from claude_codex.core.errors import SetupError

_DUMP_ENVIRONMENT_CODE = (
    "import marshal, os, sys; marshal.dump(dict(os.environ), sys.stdout.buffer)"
)


class RuntimeEnv:
    """The settings file that `variables` select. Every method is blocking."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        home = Path(variables.get("HOME") or Path.home())
        default = home / ".claude-codex" / "runtime.env"
        self.path = Path(variables.get("CLAUDE_CODEX_RUNTIME_ENV") or default)

    def load(self) -> dict[str, str]:
        """Return the variables after sourcing the file, exactly as the shim does."""
        if not self.path.exists() and "CODEX_SHIM_COMPAT_VERSION" not in self._variables:
            return dict(self._variables)
        from claude_codex.core.shim import shell

        script = 'cc_load_runtime_env; exec "$1" -I -S -Xutf8 -c "$2"'
        if not (
            dump := shell.run_script(
                self._variables, script, sys.executable, _DUMP_ENVIRONMENT_CODE
            )
        ):
            raise SetupError(f"{self.path} ends the shell that reads it")
        return dict(marshal.loads(dump))

    def update(self, changes: Mapping[str, str | None], keep_as_comments: bool = False) -> None:
        """Set variables, or remove their lines if the value is None. Other lines are unchanged.

        With `keep_as_comments`, replaced lines are commented out instead of removed.
        """
        from claude_codex.core.util.files import replace_file

        for name, value in changes.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name) or re.search("[\r\n\0]", value or ""):
                raise SetupError(f"{name} cannot be saved: it needs a plain name and one line")
        path = self.path.resolve()  # It may be a symlink into a dotfiles repository.
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        directory_descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            fcntl.flock(directory_descriptor, fcntl.LOCK_EX)
            self.load()  # Check permissions first: saving would make a tampered file look private.
            text = path.read_text("utf-8-sig", "surrogateescape") if path.exists() else ""
            for name, value in changes.items():
                text = self._remove_assignments(text, name, keep_as_comments)
                text += "" if value is None else f"export {name}={shlex.quote(value)}\n"
            if not self._produces_values(text, changes):
                raise SetupError(
                    f"{self.path} has shell code, such as `if` or `return`, that prevents "
                    f"changing {', '.join(changes)}: edit it by hand"
                )
            replace_file(path, text, 0o600)
        finally:
            os.close(directory_descriptor)

    def _produces_values(self, text: str, changes: Mapping[str, str | None]) -> bool:
        """Return whether sourcing `text` succeeds and sets the values in `changes`."""
        import tempfile

        from claude_codex.core.util.files import replace_file

        with tempfile.TemporaryDirectory() as directory:
            replace_file(temporary_path := Path(directory, "runtime.env"), text, 0o600)
            try:
                loaded = RuntimeEnv(
                    {**self._variables, "CLAUDE_CODEX_RUNTIME_ENV": str(temporary_path)}
                ).load()
            except SetupError:
                return False
        return all(value is None or loaded.get(name) == value for name, value in changes.items())

    def _remove_assignments(self, text: str, name: str, keep_as_comments: bool) -> str:
        lines = []
        for line_number, line in enumerate(text.removesuffix("\n").split("\n") if text else [], 1):
            if not (match := re.match(rf"\s*(?:export\s+)?{name}\s*=(.*)", line)):
                lines.append(line + "\n")
            elif not _is_one_word(match[1]):
                raise SetupError(
                    f"{self.path}:{line_number} does more than set {name}: edit it by hand"
                )
            elif keep_as_comments:
                lines.append(f"# {line}\n")
        return "".join(lines)


def _is_one_word(value: str) -> bool:
    words = shlex.shlex(value, posix=True, punctuation_chars=";&|")
    words.whitespace_split = True
    try:
        return len(list(words)) <= 1
    except ValueError:  # A quoted string that continues on the next line.
        return False
