"""Validates request params at the boundary, so that handlers can rely on their types."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from claude_codex.core.errors import RpcError
from claude_codex.core.protocol import types
from claude_codex.core.protocol.methods import EXPERIMENTAL_FIELDS, REQUESTS
from claude_codex.core.util.jsonio import Json


@cache
def _get_type_adapter(params_type: type) -> TypeAdapter[Any]:
    return TypeAdapter(params_type)


def prebuild_validator(method: str) -> None:
    """Build the validator of `method` ahead of its first request."""
    _get_type_adapter(getattr(types, str(REQUESTS[method][0])))


def validate_params(method: str, params: Any, params_type: type | None, experimental: bool) -> Json:
    """Return `params`, including unknown fields, or raise an `RpcError` that names the field.

    `params_type` overrides the type in Codex's schema.
    """
    name, required, is_experimental = REQUESTS.get(method, (None, False, False))
    if params is None and required:
        raise RpcError("Invalid request: missing field `params`")
    params = {} if params is None else params
    if not isinstance(params, dict):
        raise RpcError("Invalid request: `params` must be an object")
    if not experimental:
        fields = [f for f in EXPERIMENTAL_FIELDS.get(method, ()) if params.get(f) is not None]
        if is_experimental or fields:
            raise RpcError(f"{'.'.join([method, *fields[:1]])} requires experimentalApi capability")
    # Codex still accepts `on-failure`, although its schema no longer lists it.
    alias: Json = {}
    if params.get("approvalPolicy") == "on-failure":
        alias["approvalPolicy"] = "on-request"
    # Codex also accepts dynamic tools in an older, flat form, unless the forms are mixed.
    tools = params.get("dynamicTools")
    if isinstance(tools, list) and all(isinstance(t, dict) and "type" not in t for t in tools):
        alias["dynamicTools"] = [tool | {"type": "function"} for tool in tools]
    if params_type := params_type or (getattr(types, name) if name else None):
        try:
            _get_type_adapter(params_type).validate_python(params | alias, strict=True)
        except ValidationError as error:
            raise RpcError(f"Invalid request: {_format_validation_error(error)}") from None
    return params


def _format_validation_error(error: ValidationError) -> str:
    problems = error.errors(include_input=False)
    # A union reports an error per member. Ignore the members whose `type` tag does not match.
    wrong_variants = [p["loc"][:-1] for p in problems if p["loc"][-1:] == ("type",)]
    relevant = [
        p for p in problems if not any(p["loc"][: len(u)] == u for u in wrong_variants[:64])
    ]
    problem = (relevant or [p for p in problems if p["loc"][-1:] == ("type",)])[0]
    parts = [str(part) for part in problem["loc"]]
    field = ".".join(p for p in parts if "[" not in p and p != "str" and not p[:1].isupper())
    if problem["type"] == "missing":
        return f"missing field `{field}`"
    if not relevant and problem["type"] == "literal_error" and len(problems) > 1:
        return f"unknown variant in `{field}`"
    return f"invalid `{field}`: {problem['msg']}"
