"""Finds an App's scripts and Codex executable, and extracts the data to compare."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from claude_codex.core.api import SetupError, loads
from claude_codex.plugins.app_compat.upgrade import asar

MANIFEST = "package.json"
SCRIPT_DIRECTORIES = ("webview/assets/", ".vite/build/")
CODEX_PATHS = ("codex-cli/CodexCLI.app/Contents/MacOS/codex", "codex.real", "codex", "codex.exe")

# The scripts are minified, and the minifier may use any quote character.
_QUOTE = "[`\"']"
_VERSION = r"[0-9]++\.[0-9]++\.[0-9]++(?:-[0-9A-Za-z.-]++)?"
GATE_PATTERN = re.compile(rf"(\w++):{_QUOTE}({_VERSION}){_QUOTE}")
GATE_TABLE_PATTERN = re.compile(rf"\{{(?:\w++:{_QUOTE}{_VERSION}{_QUOTE},?){{9,}}\}}")
UNSUPPORTED_VERSION_MARKER = "codex-app-server-version-unsupported:"
MINIMUM_VERSION_PATTERN = re.compile(
    rf"{_QUOTE}({_VERSION}){_QUOTE},[\w$]++={_QUOTE}{UNSUPPORTED_VERSION_MARKER}"
)
CLIENT_NAME_PATTERN = re.compile(rf"clientInfo:\{{name:{_QUOTE}([\w .-]++){_QUOTE}")
METHOD_NAME_PATTERN = re.compile(rf"{_QUOTE}([a-z][A-Za-z]*+(?:/[A-Za-z_]++)*+)(?={_QUOTE})")


@dataclass
class Bundle:
    source: Path
    """The archive, or the directory that it was extracted to."""
    version: str = ""
    gates: dict[str, str] = field(default_factory=dict)
    minimum_version: str | None = None
    client_names: set[str] = field(default_factory=set)
    method_candidates: set[str] = field(default_factory=set)
    """Every quoted string that could be the name of a method."""

    @classmethod
    def read(cls, path: Path) -> Bundle:
        """Read the App at `path`: its root, its ``app.asar``, or an extracted copy."""
        source = _find_source(path)
        bundle = cls(source)
        for name, data in (
            _read_extracted_files(source)
            if source.is_dir()
            else asar.read_files(source, _is_manifest_or_script)
        ):
            if name == MANIFEST:
                bundle.version = _parse_version(data)
            else:
                bundle._scan_script(data.decode("latin-1"))
        if not bundle.version:
            raise SetupError(f"{source} has no {MANIFEST} with a version")
        return bundle

    def find_codex(self) -> Path | None:
        """Return the Codex executable next to the archive. A script is a shim, and is skipped."""
        if self.source.is_dir():  # Files next to an extracted App are unrelated to it.
            return None
        for path in (self.source.parent / relative_path for relative_path in CODEX_PATHS):
            if path.is_file():
                with path.open("rb") as file:
                    if file.read(2) != b"#!":
                        return path
        return None

    def _scan_script(self, script: str) -> None:
        for table in GATE_TABLE_PATTERN.findall(script) if "threadQueue" in script else ():
            gates = dict(GATE_PATTERN.findall(table))
            if "threadQueue" in gates and len(gates) > len(self.gates):
                self.gates = gates
        if UNSUPPORTED_VERSION_MARKER in script and (
            minimum := MINIMUM_VERSION_PATTERN.search(script)
        ):
            self.minimum_version = minimum[1]
        self.client_names.update(CLIENT_NAME_PATTERN.findall(script))
        self.method_candidates.update(METHOD_NAME_PATTERN.findall(script))


def _find_source(path: Path) -> Path:
    for directory in ("Contents/Resources", "resources", ""):
        if (archive := path / directory / "app.asar").is_file():
            return archive
    if path.is_file() or (path / MANIFEST).is_file():
        return path.resolve()
    raise SetupError(f"{path} is neither an App, nor its app.asar, nor a directory with {MANIFEST}")


def _is_manifest_or_script(name: str) -> bool:
    return name == MANIFEST or (name.startswith(SCRIPT_DIRECTORIES) and name.endswith(".js"))


def _read_extracted_files(root: Path) -> Iterator[tuple[str, bytes]]:
    scripts = [
        path for directory in SCRIPT_DIRECTORIES for path in (root / directory).rglob("*.js")
    ]
    for path in filter(Path.is_file, [root / MANIFEST, *sorted(scripts)]):
        yield path.relative_to(root).as_posix(), path.read_bytes()


def _parse_version(manifest: bytes) -> str:
    try:
        match loads(manifest.decode("utf-8-sig")):
            case {"version": str(version)} if version.isprintable():
                return version
    except ValueError as error:
        raise SetupError(f"the App's {MANIFEST} is not JSON: {error}") from None
    return ""
