"""The method names of a Codex's protocol, from its executable or from its Rust source."""

import os
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from claude_codex.core.api import SetupError, get_nested_value

CODEX_TIMEOUT_SECONDS = 60
RUST_SOURCE_PATH = "app-server-protocol/src/protocol/common.rs"
# For each message kind: its TypeScript file, its Rust macro, and its minimum plausible count.
MESSAGE_KINDS = {
    "client requests": ("ClientRequest.ts", "client_request_definitions", 50),
    "server requests": ("ServerRequest.ts", "server_request_definitions", 3),
    "server notifications": ("ServerNotification.ts", "server_notification_definitions", 20),
}
RUST_TOKEN_PATTERN = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|("(?:[^"\\]|\\.)*+"?|\w+|\S)', re.DOTALL
)
MACRO_ENTRY_PATTERN = re.compile(r'(?:# (?:rename = "([^"]+)" )?)*+(\w+)(?: = > "([^"]+)")?')


@dataclass(frozen=True)
class Protocol:
    version: str
    methods: dict[str, list[str]]
    """Keyed like `MESSAGE_KINDS`."""

    @property
    def requests(self) -> set[str]:
        return set(self.methods["client requests"])


def read_from_executable(codex: Path, search_path: str) -> Protocol:
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "CODEX_HOME": home, "PATH": search_path}
        version = re.search(r"\d+\.\d+\.\S+", _run_codex(codex, env, "--version"))
        _run_codex(
            codex, env, "app-server", "generate-ts", "--experimental", "--out", f"{home}/out"
        )
        files = {kind: Path(home, "out", file) for kind, (file, *_) in MESSAGE_KINDS.items()}
        methods = {
            kind: re.findall(r'"method": "([^"]+)"', file.read_text("utf-8"))
            for kind, file in files.items()
            if file.exists()
        }
    return _build_protocol(codex, version[0] if version else None, methods)


def _run_codex(codex: Path, env: dict[str, str], *args: str) -> str:
    try:
        return subprocess.check_output(
            [os.path.abspath(codex), *args],
            env=env,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            errors="replace",
            timeout=CODEX_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.SubprocessError) as error:
        remedy = "Name another with --codex, or use --protocol-source or --bundle-only"
        raise SetupError(f"cannot run {codex}: {str(error).rstrip('.')}. {remedy}") from None


def read_from_checkout(checkout: Path) -> Protocol:
    root = checkout / "codex-rs" if (checkout / "codex-rs").is_dir() else checkout
    if not (root / RUST_SOURCE_PATH).is_file():
        raise SetupError(
            f"{checkout} is not a checkout of Codex: it has no codex-rs/{RUST_SOURCE_PATH}"
        )
    try:
        rust = (root / RUST_SOURCE_PATH).read_text("utf-8-sig")
        cargo = tomllib.loads((root / "Cargo.toml").read_text("utf-8-sig"))
    except ValueError as error:
        raise SetupError(f"cannot read the checkout {checkout}: {error}") from None
    methods = {
        kind: list(_iter_declared_methods(rust, macro))
        for kind, (_, macro, _) in MESSAGE_KINDS.items()
    }
    return _build_protocol(
        root / RUST_SOURCE_PATH,
        get_nested_value(cargo, ("workspace", "package", "version")),
        methods,
    )


def _iter_declared_methods(rust: str, macro: str) -> Iterator[str]:
    """Yield the wire names in `macro`: ``=> "name"``, else a rename, else the variant name."""
    call = re.search(rf"^{macro}!\s*\{{", rust, re.MULTILINE)
    for header in _iter_entry_headers(rust[call.end() :]) if call else ():
        if entry := MACRO_ENTRY_PATTERN.fullmatch(header):
            renamed, variant, name = entry.groups()
            yield name or renamed or variant[0].lower() + variant[1:]
        elif header:
            raise SetupError(f"cannot read `{header[:80]}` in {macro}!: its format has changed")


def _iter_entry_headers(body: str) -> Iterator[str]:
    """Yield each entry in `body` without its bracketed parts, except a rename attribute."""
    depth, header = 0, list[str]()
    tokens = list(filter(None, RUST_TOKEN_PATTERN.findall(body)))
    for index, token in enumerate(tokens):
        if token in "([{":
            depth += 1
        elif depth and token in ")]}":
            depth -= 1
        elif token == "rename" and depth and header[-1:] == ["#"]:
            header += tokens[index : index + 3]
        elif not depth and token in ",}":
            yield " ".join(header)
            if token == "}":
                return
            header = []
        elif not depth:
            header.append(token)


def _build_protocol(origin: Path, version: object, methods: dict[str, list[str]]) -> Protocol:
    for kind, (*_, minimum_count) in MESSAGE_KINDS.items():
        if (method_count := len(methods.get(kind, ()))) < minimum_count:
            raise SetupError(
                f"found only {method_count} {kind} in {origin}: its format has changed"
            )
    if not isinstance(version, str):
        raise SetupError(f"found no version of Codex for {origin}")
    return Protocol(version, {kind: sorted(set(names)) for kind, names in methods.items()})
