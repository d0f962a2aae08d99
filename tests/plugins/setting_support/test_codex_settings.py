"""Refusals, withheld tools and `doctor` findings for the keys of Codex's config."""

import pytest

from claude_codex.core.api import (
    App,
    ConfigSnapshot,
    Layer,
    Options,
    Policy,
    Requirements,
    RpcError,
    SessionSpec,
    ToolCall,
    expand_dotted_keys,
    find_codex_plugins,
)
from claude_codex.core.permissions.mcp_allowlist import apply_mcp_allowlist
from claude_codex.core.testing import Use
from claude_codex.plugins.setting_support import codex
from claude_codex.plugins.setting_support.table import load_table
from claude_codex.plugins.setting_support.tool_restrictions import ToolRestrictions

pytestmark = pytest.mark.anyio

RESTRICTION = "allow_login_shell = false\n"


@pytest.fixture
def user_file(scratch):
    return scratch.codex_home / "config.toml"


@pytest.mark.parametrize("name", ["codex_config", "codex_requirements", "request_fields"])
def test_exactly_the_refused_rows_have_remedies(name):
    for key, row in load_table(name).rows.items():
        assert row.status in ("applied", "refused", "no_effect"), key
        assert bool(row.remedy) is (row.status == "refused"), key


async def test_refusal_names_source_key_and_remedy_in_every_layer(server, scratch, user_file):
    async def assert_refused(client, source, **params):
        with pytest.raises(RpcError, match=f"^{source}: `allow_login_shell` cannot.* Remove it"):
            await client.start_thread(**params)

    await assert_refused(await server.start(overrides=[RESTRICTION], MOCK=1), "-c")
    client = await server.start(MOCK=1)
    await assert_refused(client, "the thread's `config`", config={"allow_login_shell": False})
    scratch.trust()
    project_file = scratch.write(".codex/config.toml", RESTRICTION)
    await assert_refused(client, project_file)
    project_file.unlink()
    user_file.write_text('profile = "safe"')
    await assert_refused(
        client, scratch.write(user_file.with_name("safe.config.toml"), RESTRICTION)
    )
    user_file.write_text(RESTRICTION)
    await assert_refused(client, user_file)

    assert await client.start_thread(config={"allow_login_shell": True})


async def test_restriction_added_later_fails_next_turn(client, user_file):
    thread = await client.start_thread()
    assert (await client.run(thread, "hi")).status == "completed"

    user_file.write_text("[features.network_proxy]\nenabled = true")

    assert "`features.network_proxy` cannot be enforced" in (await client.run(thread, "hi")).error


async def test_blocking_hook_refuses_threads_unless_ignored(server, scratch):
    hooks = [{"hooks": [{"type": "command", "command": "true"}]}]
    path = scratch.write(scratch.codex_home / "hooks.json", {"hooks": {"PreToolUse": hooks}})
    client = await server.start(MOCK=1)

    with pytest.raises(RpcError, match=f"{path}: `hooks.PreToolUse`"):
        await client.start_thread()
    assert await client.start_thread(config={"features.hooks": False})
    assert await (await server.start(MOCK=1, IGNORED_CODEX_KEYS="hooks.PreToolUse")).start_thread()


async def test_async_and_disabled_hooks_refuse_no_thread(client, scratch, user_file):
    handler = {"type": "command", "command": "true"}
    groups = [{"hooks": [handler | {"async": True}, handler]}]
    path = scratch.write(scratch.codex_home / "hooks.json", {"hooks": {"UserPromptSubmit": groups}})

    with pytest.raises(RpcError, match=r"`hooks\.UserPromptSubmit`"):
        await client.start_thread()
    user_file.write_text(f'hooks.state."{path}:user_prompt_submit:0:1".enabled = false')

    assert await client.start_thread()


async def test_disabling_active_plugin_for_one_thread_is_refused(client, scratch, user_file):
    scratch.write(scratch.codex_home / "plugins/cache/market/tool/1.0/file")
    user_file.write_text('plugins."tool@market".enabled = true')
    thread = await client.start_thread()

    assert await client.run(thread, "hi", disabledPluginIds=["absent@market"])
    with pytest.raises(RpcError, match="`disabledPluginIds` cannot be enforced"):
        await client.start_turn(thread, "hi", disabledPluginIds=["tool@market"])


async def test_doctor_lists_no_effect_keys_without_values(scratch, user_file):
    user_file.write_text(
        f'{RESTRICTION}sandbox_mode = "read-only"\nfeatures.apps = true\n'
        'permissions.a.filesytem = "secret"'
    )

    failure, listing = await codex.collect_findings(App(scratch.env))

    assert (failure.level, listing.level) == ("fail", "ok")
    expected_keys = "features.apps, permissions.a.filesytem (unknown key)"
    assert listing.detail == f"{user_file}: no effect here: {expected_keys}"


async def test_disabled_tools_are_withheld_from_claude(claude, model, scratch, user_file):
    user_file.write_text(
        "features = { shell_tool = false, view_image = false }\nagents.enabled = false\n"
        'tools.web_search.allowed_domains = ["example.com"]'
    )
    model.script("look", Use("Read", {"file_path": str(scratch.write("a.png", "x"))}), "done")

    await claude.run(await claude.start_thread(), "look")

    assert {"Bash", "Agent"}.isdisjoint(model.requests[-1].tools)
    assert "WebSearch" not in str(model.requests[-1].body)
    assert "`features.view_image` is off" in str(model.requests[-1].messages)


async def update_restrictions(scratch, servers, config=None, requirements=None):
    layers = [Layer("user", None, expand_dotted_keys(config or {}))]
    snapshot = ConfigSnapshot(layers, Requirements(requirements or {}), [], str)
    spec, restrictions = SessionSpec("/", Options(), {}, mcp_servers=servers), ToolRestrictions()
    restrictions.update(snapshot, spec)
    await apply_mcp_allowlist(App(scratch.env), snapshot, spec)
    return spec, restrictions


def judge_mcp_call(restrictions, server, read_only=False):
    call = ToolCall("1", "tool", {}, "external", read_only=read_only, mcp=(server, "tool"))
    verdict = restrictions.judge_call(call, Policy())
    return verdict and verdict.outcome


@pytest.mark.parametrize(
    ("identity", "is_allowed"),
    [
        ({"command": "serve"}, True),
        ({"command": "launcher"}, False),
        ({"url": "https://example.com"}, False),
        ({"command": {"executable": "serve", "args": [{"match": "prefix", "value": "--"}]}}, True),
        ({"command": {"executable": "serve", "args": []}}, False),
        (
            {"command": {"executable": "serve", "args": [{"match": "regex", "expression": "-"}]}},
            False,
        ),
    ],
)
async def test_mcp_allowlist_matches_name_and_identity(scratch, identity, is_allowed):
    entry = {"command": "launcher", "args": ["serve", "--safe"]}
    spec, restrictions = await update_restrictions(
        scratch,
        {"docs": entry, "other": entry},
        {"mcp_servers.docs": {"command": "serve", "args": ["--safe"]}},
        {"mcp_servers": {"docs": {"identity": identity}}},
    )

    assert list(spec.mcp_servers) == (["docs"] if is_allowed else [])
    assert judge_mcp_call(restrictions, "docs") == (None if is_allowed else "refuse")
    assert judge_mcp_call(restrictions, "from_claude_settings") == "refuse"


async def test_mcp_approval_mode_and_environment_are_applied(scratch):
    config = {
        "mcp_servers.a.tools.tool.approval_mode": "prompt",
        "mcp_servers.b.default_tools_approval_mode": "writes",
        "mcp_servers.c.environment_id": "remote",
    }
    spec, restrictions = await update_restrictions(scratch, {name: {} for name in "abc"}, config)

    assert list(spec.mcp_servers) == ["a", "b"]
    assert judge_mcp_call(restrictions, "a", read_only=True) == "ask"
    assert judge_mcp_call(restrictions, "b", read_only=True) is None
    assert judge_mcp_call(restrictions, "b") == "ask"


async def test_backend_without_approvals_refuses_withheld_tools(server, user_file):
    user_file.write_text("features.shell_tool = false")
    client = await server.start(RUNTIME_TYPE="claude-p")

    turn = await client.run(await client.start_thread(sandbox="danger-full-access"), "hi")

    assert "cannot enforce `features.shell_tool`" in turn.error


async def test_legacy_feature_names_and_plugin_switch_are_applied(server, scratch, user_file):
    scratch.write(scratch.codex_home / "plugins/cache/market/tool/1.0/file")
    scratch.write(scratch.codex_home / "hooks.json", {"hooks": {"PreToolUse": [{"hooks": [{}]}]}})
    user_file.write_text(
        'plugins."tool@market".enabled = true\n[features]\n'
        "codex_hooks = false\ncollab = false\nplugins = false\nweb_search_cached = true"
    )
    client = await server.start(MOCK=1)

    thread = await server.app.threads.get(await client.start_thread())

    spec = await server.app.sessions.build_spec(thread)
    assert {"Agent", "WebSearch"} <= {*spec.disallowed_tools}
    assert await find_codex_plugins(server.app) == {}
