import pytest


@pytest.fixture
def create_thread(client):
    """Return a function that creates a thread with one completed turn per text."""

    async def create(*texts, **params):
        thread = await client.start_thread(**params)
        for text in texts:
            await client.run(thread, text)
        return thread

    return create
