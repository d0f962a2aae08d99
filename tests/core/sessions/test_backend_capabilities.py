import pytest

from claude_codex.core.api import BackendCapabilities, Thread

pytestmark = pytest.mark.anyio


async def test_backend_is_named_after_its_plugin_and_reports_capabilities(server, client):
    backends = server.app.backends

    assert (await backends.get_selected()).name == "mock"
    assert backends.get_capabilities(Thread(cwd="/", backend="mock")).is_simulated
    assert backends.get_capabilities(Thread(cwd="/", backend="removed")) == BackendCapabilities()
