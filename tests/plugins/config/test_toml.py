import pytest

pytestmark = pytest.mark.anyio


async def test_toml_1_1_is_supported(server, scratch):
    text = 'sandbox_mode = "read-only"\ndesktop = {\n  a = "\\x41",\n}\n'
    scratch.write(scratch.codex_home / "config.toml", text)
    client = await server.start(MOCK=1, overrides=["desktop={b=2,}"])

    config = (await client.request("config/read"))["config"]

    assert (config["sandbox_mode"], config["desktop"]) == ("read-only", {"a": "A", "b": 2})
