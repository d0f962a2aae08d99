import asyncio

import pytest

from claude_codex.core.hooks.lazy_timeout import await_with_timeout


@pytest.mark.parametrize("suspension_count", [0, 1, 3])
def test_the_result_and_the_exception_reach_the_caller(suspension_count):
    async def divide(divisor):
        for _ in range(suspension_count):
            await asyncio.create_task(asyncio.sleep(0))
        return 6 / divisor

    assert asyncio.run(await_with_timeout(divide(2), 60)) == 3
    with pytest.raises(ZeroDivisionError):
        asyncio.run(await_with_timeout(divide(0), 60))


@pytest.mark.parametrize(
    ("timeout_seconds", "expected"), [(0, TimeoutError), (60, asyncio.CancelledError)]
)
def test_cleanup_can_await_after_a_timeout_or_a_cancellation(timeout_seconds, expected):
    events = []

    async def wait_forever():
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            events.append("cleaned up")

    async def run_task():
        if expected is asyncio.CancelledError:
            asyncio.get_running_loop().call_soon(asyncio.current_task().cancel)
        with pytest.raises(expected):
            await await_with_timeout(wait_forever(), timeout_seconds)

    asyncio.run(run_task())
    assert events == ["cleaned up"]
