"""Builds a `RuleSet` from a Starlark rules file, or from the ``rules`` of requirements.toml."""

import bisect
import ipaddress
import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import starlark
from pydantic import BaseModel, ConfigDict, Field, ValidationError, validate_call

from claude_codex.core.api import Json, ParseError, checked
from claude_codex.plugins.codex_rules.rules import NetworkRule, PrefixRule, RuleSet

MAX_STEP_COUNT = 1_000_000
MAX_ALLOCATED_BYTES = 64 << 20

Text = Annotated[str, Field(pattern=r"\S")]
Tokens = Annotated[list[str], Field(min_length=1)]
Protocol = Literal["http", "https", "https_connect", "http-connect", "socks5_tcp", "socks5_udp"]
_validate_arguments = validate_call(config=ConfigDict(strict=True))


class _RuleCollector:
    """Its public methods are the functions that a rules file can call."""

    def __init__(self) -> None:
        self.prefix_rules: list[PrefixRule] = []
        self.network_rules: list[NetworkRule] = []
        self.host_executables: dict[str, list[str]] = {}

    @_validate_arguments
    def prefix_rule(
        self,
        pattern: Annotated[list[str | Tokens], Field(min_length=1)],
        decision: Literal["allow", "prompt", "forbidden"] = "allow",
        match: list[Text | Tokens] | None = None,
        not_match: list[Text | Tokens] | None = None,
        justification: Text | None = None,
        canonical_matching: bool = False,
    ) -> None:
        tokens = tuple((token,) if isinstance(token, str) else tuple(token) for token in pattern)
        rule = PrefixRule(tokens, decision, justification, canonical_matching)
        rule_set = RuleSet((rule,), host_executables=self.host_executables)
        for parameter, examples in (("match", match), ("not_match", not_match)):
            for example in examples or ():
                argv = shlex.split(example) if isinstance(example, str) else example
                if bool(rule_set.match_command(argv)) != (parameter == "match"):
                    raise ValueError(f"the `{parameter}` example `{shlex.join(argv)}` fails")
        self.prefix_rules.append(rule)

    @_validate_arguments
    def network_rule(
        self,
        host: Annotated[str, Field(pattern=r"^\s*[^\s/?#*@()]+\s*$")],
        protocol: Protocol,
        decision: Literal["allow", "prompt", "forbidden", "deny"],
        justification: Text | None = None,
    ) -> None:
        with suppress(ValueError):
            host = f"[{ipaddress.IPv6Address(host.strip())}]"
        if not (hostname := (urlsplit(f"//{host.strip()}").hostname or "").rstrip(".")):
            raise ValueError("`host` is empty")
        rule = NetworkRule(hostname, "forbidden" if decision == "deny" else decision, justification)
        self.network_rules.append(rule)

    @_validate_arguments
    def host_executable(
        self, name: Annotated[str, Field(pattern=r"^[^/]+$")], paths: list[str]
    ) -> None:
        for path in paths:
            if not os.path.isabs(path) or os.path.basename(path) != name:
                raise ValueError(f"`{path}` must be an absolute path with the basename `{name}`")
        self.host_executables[name] = paths


def _create_builtin(function: Callable[..., None]) -> starlark.BuiltinFunction:
    name = function.__name__

    def call(*args: Any, **kwargs: Any) -> None:
        try:
            keywords = {key: starlark.from_value(value) for key, value in kwargs.items()}
            function(*map(starlark.from_value, args), **keywords)
        except ValidationError as error:
            problem = error.errors()[0]
            raise starlark.EvalError(f"{name}: `{problem['loc'][0]}`: {problem['msg']}") from None
        except (ValueError, starlark.UnsupportedTypeError) as error:
            raise starlark.EvalError(f"{name}: {error}") from None

    return starlark.BuiltinFunction(name, call)


def _evaluate_rules(text: str) -> RuleSet:
    collector = _RuleCollector()
    functions = (collector.prefix_rule, collector.network_rule, collector.host_executable)
    starlark.exec_file(
        text,
        predeclared={function.__name__: _create_builtin(function) for function in functions},
        max_steps=MAX_STEP_COUNT,
        max_allocs=MAX_ALLOCATED_BYTES,
    )
    return RuleSet(
        tuple(collector.prefix_rules), tuple(collector.network_rules), collector.host_executables
    )


def _find_failing_line(text: str) -> int:
    """The line of the first top-level statement that fails. The library locates only calls."""

    def fails_until(end_offset: int) -> bool:
        try:
            _evaluate_rules(text[:end_offset])
        except starlark.EvalError:
            return True
        return False

    statements = starlark.parse(text).statements
    index = bisect.bisect_left(statements[:-1], True, key=lambda each: fails_until(each.end))
    return text.count("\n", 0, statements[index].start) + 1


def parse_rules_file(text: str) -> RuleSet:
    """Evaluate a rules file. Raises `ParseError` with the line of the first error."""
    try:
        return _evaluate_rules(text)
    except starlark.StarlarkSyntaxException as error:
        raise ParseError(error.errors[0].message, error.errors[0].position.line) from None
    except starlark.EvalError as error:
        line = next((frame.position.line for frame in error.frames if frame.position), None)
        raise ParseError(error.message, line or _find_failing_line(text)) from None


class _SingleToken(BaseModel, extra="forbid", defer_build=True):
    token: Text


class _AlternativeTokens(BaseModel, extra="forbid", defer_build=True):
    any_of: Tokens


class _RequiredRule(BaseModel, defer_build=True):
    pattern: list[_SingleToken | _AlternativeTokens] = Field(min_length=1)
    decision: Literal["prompt", "prompt-user", "forbidden"]
    justification: Text | None = None
    canonical_matching: bool = False


class _RequiredRules(BaseModel, defer_build=True):
    prefix_rules: list[_RequiredRule]


def parse_required_rules(table: Json) -> RuleSet:
    """Convert the ``rules`` table of requirements.toml. Raises `ParseError`."""
    rules = []
    for rule in checked(_RequiredRules, table, "", "rules").prefix_rules:
        pattern = tuple(
            (each.token,) if isinstance(each, _SingleToken) else tuple(each.any_of)
            for each in rule.pattern
        )
        rules.append(
            PrefixRule(pattern, rule.decision, rule.justification, rule.canonical_matching)
        )
    return RuleSet(tuple(rules))
