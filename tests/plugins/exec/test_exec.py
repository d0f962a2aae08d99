"""The server side of `codex exec`, on the mock backend."""

import pytest

from claude_codex.core.api import RpcError
from claude_codex.plugins.exec.environment import decode_variables

pytestmark = pytest.mark.anyio


async def configure(server, variables=None, **params):
    """Connect a client as the command does. Return it, and whether the server accepted it."""
    client = await server.connect("codex_exec", experimentalApi=True)
    defaults = {
        "environment": dict(server.app.env.variables) | (variables or {}),
        "isSharedServer": True,
        "cwd": str(server.scratch.project),
        "additionalDirectories": [],
        "overrides": [],
        "config": {},
        "trust": False,
    }
    return client, (await client.request("exec/configure", **defaults | params))["accepted"]


def test_variables_need_not_be_utf8():
    encoded = {"TEXT": "é".encode().decode("latin-1"), "BYTES": "\xff", "OLDPWD": "/"}

    assert decode_variables(encoded) == {"TEXT": "é", "BYTES": "\udcff"}


async def test_daemon_declines_a_caller_with_other_settings(server, client):
    assert (await configure(server, {"PATH": "/other", "CLAUDE_CODEX_ROUTE": "claude"}))[1]
    assert not (await configure(server, {"CLAUDE_CODEX_DEFAULT_MODEL": "opus"}))[1]
    assert not (await configure(server, {"ANTHROPIC_MODEL": "opus"}))[1]

    await server.start(MOCK=1, overrides=["sandbox_mode=danger-full-access"])
    assert not (await configure(server))[1]
    assert (await configure(server, isSharedServer=False))[1]


@pytest.mark.parametrize(
    "override", ["model_provider=ollama", "openai_base_url=x", "sandbox_mode=1"]
)
async def test_override_that_cannot_apply_is_refused_by_name(server, client, override):
    with pytest.raises(RpcError, match=override.partition("=")[0]):
        await configure(server, overrides=[override])


async def test_default_sandbox_depends_on_trust_and_not_on_an_earlier_call(server, client):
    caller, _ = await configure(server, config={"sandbox_mode": "danger-full-access"})
    response = await caller.request("thread/start")
    thread_id = response["thread"]["id"]
    assert (response["sandbox"]["type"], response["thread"]["source"]) == (
        "dangerFullAccess",
        "exec",
    )

    for trust, expected in [(False, "readOnly"), (True, "workspaceWrite")]:
        await caller.request("exec/finish")
        caller, _ = await configure(server, trust=trust)
        response = await caller.request("thread/resume", threadId=thread_id)
        assert response["sandbox"]["type"] == expected


async def test_trust_does_not_override_an_untrusted_project(server, client, scratch):
    await server.app.trust.set_trusted(scratch.project, False)

    with pytest.raises(RpcError, match="marked as untrusted"):
        await configure(server, trust=True)


async def test_environment_config_and_approval_apply_only_during_the_call(server, client):
    thread_id = await client.start_thread(config={"developer_instructions": "From the App"})
    thread = server.app.threads.get_loaded(thread_id)
    caller, _ = await configure(server, {"OWNER": "caller"}, overrides=["web_search=disabled"])
    await caller.request("thread/resume", threadId=thread_id)

    outcome = await caller.run(thread_id, "hello")
    spec = server.app.sessions.get(thread).spec
    assert (outcome.status, spec.env["OWNER"]) == ("completed", "caller")
    assert (spec.options.policy.approval, thread.config) == ("never", {"web_search": "disabled"})
    assert await caller.request("exec/turn/next", turnId=thread.last_turn_id) == {"turnId": None}
    with pytest.raises(RpcError, match="`codex exec` is using thread"):
        await client.start_turn(thread_id, "hello")
    with pytest.raises(RpcError, match="in another client"):
        await (await configure(server))[0].request("thread/resume", threadId=thread_id)

    await server.disconnect(caller)
    await client.run(thread_id, "hello")
    spec = server.app.sessions.get(thread).spec
    assert "OWNER" not in spec.env
    assert spec.options.policy.approval == "on-request"
    assert thread.config == {"developer_instructions": "From the App"}


async def test_daemon_declines_codex_model_under_another_route(server, client):
    variables = {"CLAUDE_CODEX_ROUTE": "claude"}

    assert not (await configure(server, variables, config={"model": "gpt-5.5"}))[1]
    assert (await configure(server, variables, config={"model": "opus"}))[1]
    assert (await configure(server, config={"model": "gpt-5.5"}))[1]
