"""Codex's own JSON Schema, taken from the binary that `openai-codex` ships."""

import json
import subprocess
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import jsonschema_rs
from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

SCHEMA_URI = "urn:codex:protocol"
# Results that are not named after their params.
RESULT_TYPE_NAMES = {
    "account/gatewayOAuth/cancel": "GatewayOAuthCancelResponse",
    "account/gatewayOAuth/login": "GatewayOAuthLoginResponse",
    "account/gatewayOAuth/read": "GatewayOAuthReadResponse",
    "account/logout": "LogoutAccountResponse",
    "account/workspaceMessages/read": "GetWorkspaceMessagesResponse",
    "account/securitySetup/read": "GetAccountSecuritySetupResponse",
    "accountSession/list": "AccountSessionsResponse",
    "config/batchWrite": "ConfigWriteResponse",
    "config/mcpServer/reload": "McpServerRefreshResponse",
    "config/value/write": "ConfigWriteResponse",
    "configRequirements/read": "ConfigRequirementsReadResponse",
    "externalAgentConfig/import/readHistories": "ExternalAgentConfigImportHistoriesReadResponse",
    "memory/reset": "MemoryResetResponse",
    "modelProvider/default/set": "ConfigWriteResponse",
    "remoteControl/status/read": "RemoteControlStatusReadResponse",
    "rollout/compress": "RolloutCompressResponse",
    "windowsSandbox/readiness": "WindowsSandboxReadinessResponse",
}


class RequestTypes(NamedTuple):
    params: str | None
    required: bool
    result: str


def get_codex_executable() -> Path:
    """The pinned Codex executable."""
    return Path(str(files("codex_cli_bin")), "bin", "codex")


@cache
def load_codex_schema(experimental: bool = True, codex: Path | None = None) -> dict[str, Any]:
    """Every definition of the protocol, by name, from the pinned Codex or another."""
    with tempfile.TemporaryDirectory() as home:
        command = [
            str(codex or get_codex_executable()),
            "app-server",
            "generate-json-schema",
            "--out",
            home,
        ]
        command += ["--experimental"] if experimental else []
        subprocess.run(command, env={"HOME": home}, check=True, capture_output=True)
        text = Path(home, "codex_app_server_protocol.schemas.json").read_text()
    definitions: dict[str, Any] = json.loads(text.replace("/definitions/v2/", "/definitions/"))[
        "definitions"
    ]
    definitions |= definitions.pop("v2")
    # Codex declares these timeline fields in snake_case but sends and reads them in camelCase.
    timeline = json.dumps(definitions.get("ThreadTimelineEntry", {}))
    for field in ("turn_id", "started_at", "completed_at", "duration_ms"):
        head, tail = field.split("_")
        timeline = timeline.replace(f'"{field}"', f'"{head}{tail.title()}"')
    return definitions | {"ThreadTimelineEntry": json.loads(timeline)}


def get_request_types(definitions: dict[str, Any], envelope: str) -> dict[str, RequestTypes]:
    """The types of each method of an envelope such as ``ClientRequest``."""
    table = {}
    for variant in definitions[envelope]["oneOf"]:
        method = variant["properties"]["method"]["enum"][0]
        params = variant["properties"].get("params", {})
        name = params.get("anyOf", [params])[0].get("$ref", "").rpartition("/")[2]
        result = RESULT_TYPE_NAMES.get(method) or name.removesuffix("Params") + "Response"
        table[method] = RequestTypes(name or None, "params" in variant["required"], result)
    return table


@cache
def _get_method_table(envelope: str, codex: Path | None) -> dict[str, RequestTypes]:
    return get_request_types(load_codex_schema(codex=codex), envelope)


@cache
def _get_registry(codex: Path | None) -> jsonschema_rs.Registry:
    schema = {"definitions": load_codex_schema(codex=codex)}
    return jsonschema_rs.Registry([(SCHEMA_URI, schema)], draft=jsonschema_rs.Draft7)


@cache
def _get_validator(name: str, codex: Path | None) -> jsonschema_rs.Draft7Validator:
    schema = {"$ref": f"{SCHEMA_URI}#/definitions/{name}"}
    return jsonschema_rs.Draft7Validator(schema, registry=_get_registry(codex))


def _describe_violation(name: str, value: object, codex: Path | None) -> str:
    """`jsonschema` is too slow for every message, but it finds the relevant ``oneOf`` branch."""
    schema = {"$ref": f"#/definitions/{name}", "definitions": load_codex_schema(codex=codex)}
    error = best_match(Draft7Validator(schema).iter_errors(value))
    return f"{error.json_path}: {error.message[:500]}" if error else f"not a valid {name}"


def find_schema_violation(
    message: dict[str, Any], request_method: str | None = None, codex: Path | None = None
) -> str | None:
    """Describe a server message's schema violation. ``request_method`` is a response's method.

    ``codex`` is the executable that provides the schema, by default the pinned one.
    Methods that the schema lacks, such as a plugin's own, pass.
    """
    if "method" in message:
        method, value = message["method"], message["params"]
        envelope = "ServerRequest" if "id" in message else "ServerNotification"
        types = _get_method_table(envelope, codex).get(method)
        name = types.params if types else None
    elif "error" in message:
        method, value, name = request_method, message["error"], "JSONRPCErrorError"
    else:
        method, value = request_method, message["result"]
        types = _get_method_table("ClientRequest", codex).get(method or "")
        name = types.result if types else None
    if name is None or _get_validator(name, codex).is_valid(value):
        return None
    return f"{method}: {_describe_violation(name, value, codex)}"
