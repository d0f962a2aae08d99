"""Installs and removes the shim script."""

import itertools
import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from claude_codex.core.errors import SetupError
from claude_codex.core.installation import COMPAT_VERSION, CORE_DIRECTORY, PYTHON_COMMAND
from claude_codex.core.shim import shell
from claude_codex.core.util.files import replace_file

# `cc_is_real` recognizes a shim by the variable prefix in its first bytes.
HEADER = "#!/bin/sh\n# A shim that reads CLAUDE_CODEX_*. `claude-codex uninstall` removes it.\n"


class Shim:
    """The ``codex`` script in `directory`, by default the one that the App puts first on PATH."""

    def __init__(self, variables: Mapping[str, str], directory: Path | None = None) -> None:
        self._variables = variables
        default_directory = Path(variables.get("HOME") or Path.home(), ".local", "bin")
        self.directory = Path(
            directory or variables.get("CODEX_INSTALL_DIR") or default_directory
        ).absolute()
        self.path = self.directory / "codex"
        self.backup_path = self.directory / "codex.pre-claude-codex"

    @property
    def is_installed(self) -> bool:
        if not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            return file.read(len(HEADER)) == HEADER.encode()

    @property
    def is_current(self) -> bool:
        """Whether the file equals the script that this installation would write."""
        return self.is_installed and self.path.read_bytes() == os.fsencode(self._render_script())

    def find_real_codex(self) -> Path | None:
        """Return the Codex executable that the shim delegates to. Blocks for a few milliseconds."""
        output = shell.run_script(self._variables, 'cc_find_real_codex "$1"', str(self.directory))
        return Path(os.fsdecode(output)) if output else None

    def require_real_codex(self) -> Path:
        """As `find_real_codex`, but raise a `SetupError` that says how to install Codex."""
        script = 'cc_find_real_codex "$1" || cc_fail_without_codex'
        output = shell.run_script(self._variables, script, str(self.directory))
        return Path(os.fsdecode(output or b""))

    def is_passthrough(self) -> bool:
        """Return whether the settings also delegate `app-server` to the real Codex."""
        return shell.run_script(self._variables, "cc_is_passthrough") is not None

    def install(self) -> None:
        """Write the shim. An existing ``codex`` is renamed to `backup_path` and remains in use."""
        if self.path.is_dir():
            raise SetupError(
                f"{self.path} is a directory: move it away, or choose another --bin-dir"
            )
        self.directory.mkdir(0o755, parents=True, exist_ok=True)
        if os.path.lexists(self.path) and not self.is_installed:
            if os.path.lexists(self.backup_path):  # Codex's installer has overwritten a shim.
                backup_paths = (Path(f"{self.backup_path}.{n}") for n in itertools.count(1))
                self.backup_path.rename(next(p for p in backup_paths if not os.path.lexists(p)))
            self.path.rename(self.backup_path)
        replace_file(self.path, self._render_script(), 0o755)

    def uninstall(self) -> None:
        """Remove the shim, and restore the ``codex`` that it replaced."""
        if os.path.lexists(self.backup_path):
            self.backup_path.replace(self.path)
        else:
            self.path.unlink()

    def _render_script(self) -> str:
        values = {
            "python": sys.executable,
            "core": CORE_DIRECTORY,
            # Resolved, so that every path to the directory gives the same script.
            "bin_dir": self.directory.resolve(),
            "version": COMPAT_VERSION,
        }
        assignments = "".join(
            f"cc_{name}={shlex.quote(str(value))}\n" for name, value in values.items()
        )
        assignments += f'cc_run_python() {{ exec {shlex.join(PYTHON_COMMAND)} "$@"; }}\n'
        return "\n".join(
            [HEADER, assignments, shell.read_script("library.sh"), shell.read_script("codex.sh")]
        )
