"""Write core/protocol/types.pyi and methods.py from the newest Codex's JSON Schema.

With --check, write nothing and exit 1 if the files differ from what would be written.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from npm_packages import NEWEST_CODEX_VERSION, OLDEST_CODEX_VERSION, install_codex

from claude_codex.core.testing.schema import get_request_types, load_codex_schema

OUTPUT_DIRECTORY = Path(__file__).parent.parent / "core" / "protocol"
HEADER = '"""Generated from Codex\'s JSON Schema by scripts/generate_protocol.py. Do not edit."""\n'
ENVELOPES = (
    "ClientRequest",
    "ClientNotification",
    "ServerRequest",
    "ServerNotification",
    "JSONRPC",
)
# Types that have lost a value or a field which the oldest supported clients send or require.
NARROWED_TYPES = ("Project", "ReviewDelivery")
# Target 3.11 yields `TypeAlias` assignments: `get_args` of a `type` statement's alias is empty.
GENERATOR_OPTIONS = """--input-file-type jsonschema --output-model-type typing.TypedDict
    --target-python-version 3.11 --use-title-as-name --enum-field-as-literal all
    --no-use-closed-typed-dict --disable-future-imports --skip-root-model --strict-nullable
    --formatters builtin"""


def strip_annotations(node: Any) -> Any:
    """Remove descriptions, defaults and leaf titles, which would generate a type for each tag."""
    if isinstance(node, list):
        return [strip_annotations(child) for child in node]
    if not isinstance(node, dict):
        return node
    excluded_keys = {"description", "default"} | (set() if "properties" in node else {"title"})
    return {
        key: {name: strip_annotations(child) for name, child in value.items()}
        if key in ("properties", "definitions")
        else strip_annotations(value)
        for key, value in node.items()
        if key not in excluded_keys
    }


def render_types(definitions: dict[str, Any]) -> str:
    included = {name: body for name, body in definitions.items() if not name.startswith(ENVELOPES)}
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "schema.json")
        source.write_text(json.dumps(strip_annotations({"definitions": included})))
        command = [sys.executable, "-m", "datamodel_code_generator", "--input", str(source)]
        command += [*GENERATOR_OPTIONS.split(), "--custom-file-header", HEADER]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def render_methods(full: dict[str, Any], stable: dict[str, Any]) -> str:
    stable_methods = get_request_types(stable, "ClientRequest")
    rows, experimental_fields = [], {}
    for method, types in get_request_types(full, "ClientRequest").items():
        rows.append(f"{method!r}: {(types.params, types.required, method not in stable_methods)},")
        if method in stable_methods and types.params:
            fields, stable_fields = (
                set(d[types.params].get("properties", ())) for d in (full, stable)
            )
            if fields - stable_fields:
                experimental_fields[method] = tuple(sorted(fields - stable_fields))
    return (
        f"{HEADER}\n# Method: (name of its params type, params required, needs experimentalApi).\n"
        f"REQUESTS: dict[str, tuple[str | None, bool, bool]] = {{{''.join(rows)}}}\n\n"
        f"EXPERIMENTAL_FIELDS: dict[str, tuple[str, ...]] = {experimental_fields}\n"
    )


def format_code(code: str, path: Path) -> str:
    for step in (["check", "--select=I", "--fix", "--quiet"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--stdin-filename", str(path)]
        code = subprocess.run(
            command, input=code, check=True, capture_output=True, text=True
        ).stdout
    return code


def load_definitions(experimental: bool) -> dict[str, Any]:
    """Return the newest schema, with the types that only the oldest supported clients use."""
    oldest, newest = (
        load_codex_schema(experimental, install_codex(version))
        for version in (OLDEST_CODEX_VERSION, NEWEST_CODEX_VERSION)
    )
    return oldest | newest | {name: oldest[name] for name in NARROWED_TYPES}


def main() -> int:
    full, stable = load_definitions(experimental=True), load_definitions(experimental=False)
    files = {"types.pyi": render_types(full), "methods.py": render_methods(full, stable)}
    for name, raw in files.items():
        path = OUTPUT_DIRECTORY / name
        code = format_code(raw, path)
        if "--check" not in sys.argv:
            path.write_text(code)
        elif path.read_text() != code:
            print(f"{path} is out of date: run scripts/generate_protocol.py", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
