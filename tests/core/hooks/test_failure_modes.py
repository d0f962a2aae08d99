"""Failure modes and blame in the hook runner, for hooks that it knows only by their specs."""

from contextlib import nullcontext
from types import SimpleNamespace

import pluggy
import pytest

from claude_codex.core.api import TurnFailed, hookimpl, hookspec
from claude_codex.core.hooks.runner import GuardError, HookRunner, guarding, required_for_guards

pytestmark = pytest.mark.anyio


@hookspec
@guarding
async def check_call(app) -> None: ...


@hookspec
@required_for_guards
async def add_restrictions(app) -> None: ...


@hookspec
async def observe_call(app) -> None: ...


@pytest.fixture
def failures():
    return []


@pytest.fixture
def runner(failures):
    specs = SimpleNamespace(
        check_call=check_call, add_restrictions=add_restrictions, observe_call=observe_call
    )
    return HookRunner(
        specs, {"app": None}, 60, lambda *failure: failures.append(failure), nullcontext
    )


@pytest.mark.parametrize(
    ("spec", "is_guard", "expected_error"),
    [
        (check_call, False, GuardError),
        (add_restrictions, True, TurnFailed),
        (add_restrictions, False, None),
        (observe_call, True, None),
    ],
)
async def test_spec_marker_selects_failure_mode(runner, failures, spec, is_guard, expected_error):
    @hookimpl
    def raise_error():
        raise KeyError

    runner.register(type("Plugin", (), {spec.__name__: raise_error, "GUARDS": is_guard}), "heron")

    with pytest.raises(expected_error) if expected_error else nullcontext():
        await runner.fire(spec)

    assert [name for name, _ in failures] == ["heron"]


def test_unmarked_implementation_of_guarding_hook_is_rejected(runner):
    with pytest.raises(pluggy.PluginValidationError, match="check_call lacks @hookimpl"):
        runner.register(type("Plugin", (), {"check_call": lambda: None}), "heron")
