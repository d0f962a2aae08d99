import asyncio
import itertools

import pytest

from claude_codex.core.config.read_scope import cache_in_read_scope, open_read_scope

pytestmark = pytest.mark.anyio


async def test_read_is_cached_only_within_scope():
    counter = itertools.count()

    @cache_in_read_scope
    async def read(name):
        return name, next(counter)

    with open_read_scope():
        in_scope = [await read("a"), await read("b"), await read("a")]
        outliving_task = asyncio.create_task(read("a"))

    assert in_scope == [("a", 0), ("b", 1), ("a", 0)]
    assert [await outliving_task, await read("a")] == [("a", 2), ("a", 3)]
