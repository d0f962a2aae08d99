from contextlib import asynccontextmanager

import pytest


@pytest.fixture
def connect(host):
    """Return a context manager that connects an initialized client through the proxy."""

    @asynccontextmanager
    async def connect():
        async with host.proxy() as client:
            await client.initialize()
            yield client

    return connect
