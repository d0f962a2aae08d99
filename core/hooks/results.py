"""Validates a hook implementation's result against the return annotation of its spec."""

from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from typing import (
    Annotated,
    Any,
    ForwardRef,
    Literal,
    TypeAliasType,
    Union,
    evaluate_forward_ref,
    get_args,
    get_origin,
    is_protocol,
    is_typeddict,
)

API_MODULE = "claude_codex.core.api"


class InvalidResultError(Exception):
    """The message names the expected type and never quotes the result."""


def validate_result(spec: Callable[..., Any], result: object) -> object:
    """Return `result`, or raise `InvalidResultError` while its plugin is still known.

    Where the spec declares a collection, any iterable is accepted and returned as a list. The
    elements of a collection are checked; the keys and values of a dict are not.
    """
    for expected in _list_alternatives(_resolve_return_type(spec)):
        if get_origin(expected) not in (Iterable, Sequence, list):
            if _is_instance(result, expected):
                return result
        elif isinstance(result, Iterable) and not isinstance(result, str | bytes | dict):
            result = list(result)
            if all(_is_instance(element, get_args(expected)[0]) for element in result):
                return result
    raise InvalidResultError(f"must return {get_annotations(spec, format=Format.STRING)['return']}")


@cache
def _resolve_return_type(spec: Callable[..., Any]) -> Any:
    """Resolve names that the spec's module imports only for type checking from the public API."""
    annotation = get_annotations(spec, format=Format.STRING).get("return", "None")
    if annotation == "None":  # The caller ignores the result.
        return Any
    namespace = vars(import_module(API_MODULE)) | spec.__globals__
    return evaluate_forward_ref(ForwardRef(annotation), globals=namespace, format=Format.FORWARDREF)


def _list_alternatives(annotation: Any) -> list[Any]:
    if isinstance(annotation, TypeAliasType):
        return _list_alternatives(annotation.__value__)
    if get_origin(annotation) is Annotated:
        return _list_alternatives(get_args(annotation)[0])
    if get_origin(annotation) is Union:
        return [member for child in get_args(annotation) for member in _list_alternatives(child)]
    return [annotation]


def _is_instance(value: object, annotation: Any) -> bool:
    for expected in _list_alternatives(annotation):
        origin = get_origin(expected) or expected
        if origin is Literal:
            matches = value in get_args(expected)
        elif is_typeddict(origin):
            matches = isinstance(value, dict)
        elif origin is Any or not isinstance(origin, type) or is_protocol(origin):
            matches = True  # A type variable or an unresolved name cannot be checked.
        else:
            matches = isinstance(value, (int, float) if origin is float else origin)
        if matches:
            return True
    return False
