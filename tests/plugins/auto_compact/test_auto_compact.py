import pytest

pytestmark = pytest.mark.anyio

KEY, VARIABLE = "model_auto_compact_token_limit", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"


def save_limit(client, limit):
    return client.request("config/value/write", keyPath=KEY, value=limit, mergeStrategy="replace")


async def get_window_size(server, thread):
    return (await server.app.sessions.build_spec(await server.app.threads.get(thread))).env.get(
        VARIABLE
    )


@pytest.mark.parametrize(
    ("limit", "clamped"), [(5, "100000"), (150_000, "150000"), (10**7, "1000000")]
)
async def test_limit_is_clamped_to_supported_range(server, client, limit, clamped):
    assert await get_window_size(server, await client.start_thread(config={KEY: limit})) == clamped


@pytest.mark.parametrize(("switch", "file_limit"), [(0, None), (1, "200000")])
async def test_limit_precedence_is_thread_then_saved_then_codex_file(
    server, scratch, switch, file_limit
):
    (scratch.codex_home / "config.toml").write_text(f"{KEY} = 200_000\r\n", encoding="utf-8-sig")
    client = await server.start(MOCK=1, CODEX_AUTO_COMPACT=switch)
    default_thread, own = (
        await client.start_thread(),
        await client.start_thread(config={KEY: 400_000}),
    )
    assert await get_window_size(server, default_thread) == file_limit

    await save_limit(client, 300_000)

    assert (await get_window_size(server, default_thread), await get_window_size(server, own)) == (
        "300000",
        "400000",
    )


@pytest.mark.parametrize(("level", "expected"), [("trusted", "200000"), ("untrusted", None)])
async def test_project_limit_applies_only_if_trusted(server, scratch, level, expected):
    trust = f'projects."{scratch.project}".trust_level = "{level}"'
    (scratch.codex_home / "config.toml").write_text(trust)
    (scratch.project / ".codex").mkdir()
    (scratch.project / ".codex/config.toml").write_text(f"{KEY} = 200000")
    client = await server.start(MOCK=1, CODEX_AUTO_COMPACT=1)

    assert await get_window_size(server, await client.start_thread()) == expected


async def test_claude_code_applies_window_and_later_change(server, scratch, model):
    (scratch.codex_home / "config.toml").write_text(f"{KEY} = 120000")
    own = {"autoCompactWindow": 110_000, "env": {VARIABLE: "130000"}}
    scratch.write(scratch.claude_home / "settings.json", own)
    client = await server.start(CODEX_AUTO_COMPACT=1)
    thread = await client.start_thread()

    async def query_claude_window():
        await client.run(thread, "hello")
        usage = await server.app.sessions.sessions[0].process.send_control_request(
            "get_context_usage"
        )
        return usage["maxTokens"]

    assert await query_claude_window() == 120_000
    await save_limit(client, 150_000)
    assert await query_claude_window() == 150_000
