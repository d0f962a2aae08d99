"""The hook runner. pluggy registers, validates and orders implementations; this calls them."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from types import CoroutineType, GeneratorType
from typing import Any, Concatenate

import pluggy

from claude_codex.core.errors import RpcError, SetupError, TurnFailed, format_error_location
from claude_codex.core.hooks.blocking_timeout import limit_blocking_time
from claude_codex.core.hooks.lazy_timeout import await_with_timeout
from claude_codex.core.hooks.results import InvalidResultError, validate_result

type Spec[**P, R] = Callable[Concatenate[Any, P], Coroutine[Any, Any, R | None]]
"""A hook's declaration. The runner supplies its first argument."""

PROJECT_NAME = "claude_codex"
BUILT_IN_PREFIX = "claude_codex.plugins."
hookspec = pluggy.HookspecMarker(PROJECT_NAME)
hookimpl = pluggy.HookimplMarker(PROJECT_NAME)


@lru_cache(4096)
def _is_built_in(function: Callable[..., Any]) -> bool:
    return str(getattr(function, "__module__", "")).startswith(BUILT_IN_PREFIX)


@lru_cache(4096)
def _may_block(function: Callable[..., Any]) -> bool:
    """Whether to set a timer. Built-in plugins do not block, and timers would delay each prompt."""
    return not _is_built_in(function) and not inspect.iscoroutinefunction(function)


def _drain_generator(result: Any) -> Any:
    return list(result) if isinstance(result, GeneratorType) else result


class GuardError(Exception):
    """An implementation of a `guarding` hook raised or timed out."""


def refusable[F: Callable[..., Any]](spec: F) -> F:
    """Mark a hook whose implementations may refuse: `RpcError`, `TurnFailed`, `SetupError`."""
    spec.__dict__["refusable"] = True
    return spec


def guarding[F: Callable[..., Any]](spec: F) -> F:
    """Mark a hook that must never be skipped: any failure raises `GuardError`."""
    spec.__dict__["guarding"] = True
    return spec


def required_for_guards[F: Callable[..., Any]](spec: F) -> F:
    """Mark a hook in which a failure of a plugin with ``GUARDS = True`` raises `TurnFailed`."""
    spec.__dict__["required_for_guards"] = True
    return spec


class _PluginManager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        """Skip unmarked names early: pluggy's own inspection would add 10% to startup time."""
        if inspect.ismodule(plugin) and not hasattr(vars(plugin).get(name), f"{PROJECT_NAME}_impl"):
            return None
        return super().parse_hookimpl_opts(plugin, name)


class HookRunner:
    """Calls hooks by their spec, so that arguments and results are type-checked."""

    def __init__(
        self,
        specs: Any,
        shared_arguments: Mapping[str, object],
        timeout_seconds: float,
        on_failure: Callable[[str, str], None],
        validate_mutations: Callable[[Mapping[str, Any]], AbstractContextManager[None]],
    ) -> None:
        """Every hook receives `shared_arguments`. `on_failure` takes a plugin name and a problem.

        `validate_mutations` wraps each call of a third-party implementation, and raises
        `InvalidResultError` if the call left one of its arguments invalid.
        """
        self._shared_arguments = shared_arguments
        self._timeout = timeout_seconds
        self._on_failure = on_failure
        self._validate_mutations = validate_mutations
        self._manager = _PluginManager(PROJECT_NAME)
        self._manager.add_hookspecs(specs)

    def add_hookspecs(self, specs: Any) -> None:
        """Add the hooks that a plugin declares."""
        self._manager.add_hookspecs(specs)

    def register(self, plugin: object, name: str) -> None:
        """Register a plugin atomically, or raise `pluggy.PluginValidationError`."""
        try:
            self._manager.register(plugin, name)
            callers = self._manager.get_hookcallers(plugin) or []
            for caller in callers:
                for impl in caller.get_hookimpls():
                    if impl.wrapper or impl.hookwrapper:
                        raise pluggy.PluginValidationError(
                            plugin, f"{caller.name} is a wrapper, which cannot be awaited"
                        )
            implemented = {caller.name for caller in callers}
            unmarked = vars(self._manager.hook).keys() & ({*dir(plugin)} - implemented)
            for hook in sorted(unmarked):
                declaration = getattr(self._manager.hook, hook).spec
                if declaration and hasattr(declaration.function, "guarding"):
                    raise pluggy.PluginValidationError(plugin, f"{hook} lacks @hookimpl")
            self._manager.check_pending()
        except pluggy.PluginValidationError:
            if self._manager.is_registered(plugin):
                self._manager.unregister(plugin)
            raise
        for hook in sorted(unmarked):
            if inspect.isroutine(getattr(plugin, hook)):
                self._on_failure(name, f"{hook} lacks @hookimpl, so it is never called")

    async def fire[**P](self, spec: Spec[P, Any], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Call every implementation, in order."""
        for impl in self._list_implementations(spec):
            await self._call_contained(spec, impl, kwargs)

    async def collect[**P, R](
        self, spec: Spec[P, R], /, *args: P.args, **kwargs: P.kwargs
    ) -> list[R]:
        """Return the results other than None, in call order."""
        return list((await self.collect_by_plugin(spec, *args, **kwargs)).values())

    async def collect_by_plugin[**P, R](
        self, spec: Spec[P, R], /, *args: P.args, **kwargs: P.kwargs
    ) -> dict[str, R]:
        """Return the results other than None, keyed by plugin name."""
        return {
            impl.plugin_name: result
            for impl in self._list_implementations(spec)
            if (result := await self._call_contained(spec, impl, kwargs)) is not None
        }

    async def first[**P, R](
        self, spec: Spec[P, R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R | None:
        """Return the first result other than None. Later implementations are not called."""
        for impl in self._list_implementations(spec):
            result: R | None = await self._call_contained(spec, impl, kwargs)
            if result is not None:
                return result
        return None

    def _list_implementations(self, spec: Callable[..., Any]) -> Sequence[pluggy.HookImpl]:
        # A hook has no caller while the plugin that declares it is off.
        caller: pluggy.HookCaller | None = getattr(self._manager.hook, spec.__name__, None)
        return caller.get_hookimpls()[::-1] if caller else ()

    async def _call_contained(
        self, spec: Callable[..., Any], impl: pluggy.HookImpl, kwargs: dict[str, Any]
    ) -> Any:
        try:
            arguments = {**self._shared_arguments, **kwargs}
            if _is_built_in(impl.function):
                result = await self._invoke_implementation(impl, arguments)
            else:
                with self._validate_mutations(kwargs):
                    result = await self._invoke_implementation(impl, arguments)
            return result if result is None else validate_result(spec, result)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise  # Otherwise the implementation only awaited something that was cancelled.
            refusal = isinstance(error, RpcError | TurnFailed | SetupError)
            if refusal and hasattr(spec, "refusable"):
                raise
            description = (
                "timed out"
                if isinstance(error, TimeoutError)
                else f"raised {format_error_location(error)}"
            )
            description = str(error) if isinstance(error, InvalidResultError) else description
            self._on_failure(impl.plugin_name, f"{spec.__name__} {description}")
            failure = f"the plugin {impl.plugin_name} failed"
            if hasattr(spec, "guarding"):
                raise GuardError(failure) from error
            if hasattr(spec, "required_for_guards") and getattr(impl.plugin, "GUARDS", False):
                raise TurnFailed(f"The thread would run unguarded: {failure}.") from error
            return None

    async def _invoke_implementation(
        self, impl: pluggy.HookImpl, arguments: dict[str, Any]
    ) -> object:
        optional = {name: arguments[name] for name in impl.kwargnames if name in arguments}
        positional = [arguments[name] for name in impl.argnames]
        if _may_block(impl.function):
            with limit_blocking_time(self._timeout):
                result = _drain_generator(impl.function(*positional, **optional))
        else:
            result = _drain_generator(impl.function(*positional, **optional))
        if isinstance(result, CoroutineType):
            return await await_with_timeout(result, self._timeout)
        if result is None or not (inspect.isawaitable(result) or inspect.isasyncgen(result)):
            return result
        # An anyio scope would also cancel the awaits in the implementation's cleanup.
        async with asyncio.timeout(self._timeout):  # noqa: TID251
            return [part async for part in result] if inspect.isasyncgen(result) else await result
