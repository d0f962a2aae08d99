"""Validates the tools that a client registers, with Codex's rules and error messages."""

import re

from claude_codex.core.api import Json, RpcError

DEFAULT_SERVER = "dynamic_tools"
RESERVED_NAMESPACES = frozenset(
    {"api_tool", "browser", "computer", "container", "file_search", "functions", "image_gen"}
    | {"multi_tool_use", "python", "python_user_visible", "submodel_delegator", "terminal"}
    | {"tool_search", "web"}
)


def flatten_specs(specs: list[Json]) -> list[Json]:
    """Return each function in `specs` with its ``namespace``. Raise `RpcError` if invalid."""
    functions = [function for spec in specs for function in _list_functions(spec)]
    seen = set()
    for function in functions:
        _validate_function(function)
        if (key := (function["namespace"] or DEFAULT_SERVER, function["name"])) in seen:
            raise RpcError(f"duplicate dynamic tool name: {function['name']}")
        seen.add(key)
    return functions


def _list_functions(spec: Json) -> list[Json]:
    if "type" not in spec:  # The older, flat form.
        deferred = spec.get("deferLoading", spec.get("exposeToContext") is False)
        return [{"namespace": None, **spec, "deferLoading": deferred}]
    if spec["type"] == "function":
        return [{**spec, "namespace": None}]
    if not spec["tools"]:
        raise RpcError(f"dynamic tool namespace must contain at least one tool: {spec['name']}")
    if len(spec["description"]) > 1024:
        raise RpcError("dynamic tool namespace description must be at most 1024 characters")
    return [{**function, "namespace": spec["name"]} for function in spec["tools"]]


def _validate_function(function: Json) -> None:
    name, namespace, schema = function["name"], function["namespace"], function["inputSchema"]
    _validate_name("name", name, 128)
    if namespace is not None:
        _validate_name("namespace", namespace, 64)
    if namespace in RESERVED_NAMESPACES:
        raise RpcError(
            f"dynamic tool namespace collides with a reserved Responses API namespace: {namespace}"
        )
    if function.get("deferLoading") and namespace is None:
        raise RpcError(f"deferred dynamic tool must include a namespace: {name}")
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        raise RpcError(
            f"dynamic tool input schema is not supported for {name}: it must describe an object"
        )


def _validate_name(field_name: str, name: object, max_length: int) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[a-zA-Z0-9_-]+", name):
        raise RpcError(
            f"dynamic tool {field_name} must match ^[a-zA-Z0-9_-]+$ to match Responses API: {name}"
        )
    if len(name) > max_length:
        raise RpcError(f"dynamic tool {field_name} must be at most {max_length} characters: {name}")
    if name == "mcp" or name.startswith("mcp__"):
        raise RpcError(f"dynamic tool {field_name} is reserved: {name}")
