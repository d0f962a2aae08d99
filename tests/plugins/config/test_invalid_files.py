"""A config that is invalid, or names a missing profile, refuses work instead of widening it."""

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.cli.app_server import parse_arguments
from claude_codex.core.testing import Use

pytestmark = pytest.mark.anyio


@pytest.fixture
def user_file(scratch):
    return scratch.codex_home / "config.toml"


@pytest.mark.parametrize(
    ("text", "line_number"),
    [
        ('sandbox_mode = "read-only"\nmodel "x"', 2),
        ('# sandbox_mode = "read-only"\n\nsandbox_mode = "readonly"', 3),
        ('\ufeffmodel = "x"\r\napproval_policy = { a = 1 }\r\n', 2),
        ('[tui]\ninherit = 1\n[shell_environment_policy]\n\n"inherit" = "Core"', 5),
        ("sandbox_workspace_write.writable_roots = [1]", 1),
        ('[projects."/a"]\ntrust_level = "trusted"\n[projects."/b"]\ntrust_level = "no"', 4),
        ('[features]\nshell_tool = "false"', 2),
        ('mcp_servers.a = "b"', 1),
        ('[permissions.a.network]\nenabled = "no"', 2),
        ('model = "x"\nprofile = "safe"\n[profiles.safe]\nsandbox_mode = "read-only"', 2),
        ('profile = "../safe"', 1),
    ],
)
async def test_error_names_file_and_line(client, user_file, text, line_number):
    user_file.write_text(text)

    with pytest.raises(RpcError, match=f"{user_file}:{line_number}: "):
        await client.start_thread(sandbox="danger-full-access")
    with pytest.raises(RpcError, match=f"{user_file}:{line_number}: "):
        await client.request("command/exec", command=["true"])


async def test_existing_thread_opens_but_runs_no_turn_until_corrected(claude, model, user_file):
    thread = await claude.start_thread()
    user_file.write_text('sandbox_mode = "read-only"\nmodel "x"')

    await claude.request("thread/resume", threadId=thread)
    assert f"{user_file}:2" in (await claude.run(thread, "hi")).error
    assert model.requests == []

    user_file.write_text("")
    assert (await claude.run(thread, "hi")).status == "completed"


async def test_project_file_refuses_threads_only_if_trusted(client, scratch):
    project_file = scratch.write(".codex/config.toml", "\n[broken")
    await client.start_thread()

    scratch.trust()
    with pytest.raises(RpcError, match=f"{project_file}:2"):
        await client.start_thread()


async def test_profile_file_binds_claude(server, model, scratch, user_file):
    user_file.write_text('sandbox_mode = "danger-full-access"\napproval_policy = "never"')
    scratch.write(scratch.codex_home / "safe.config.toml", 'sandbox_mode = "read-only"')
    client = await server.start(overrides=parse_arguments(["-p", "safe", "app-server"]).overrides)
    model.script("write", Use("Bash", {"command": "touch created"}), "done")

    turn = await client.run(await client.start_thread(), "write")

    assert "Read-only file system" in turn.items("commandExecution")[0]["aggregatedOutput"]
    assert not (scratch.project / "created").exists()
    origin = (await client.request("config/read"))["origins"]["sandbox_mode"]["name"]
    assert origin["profile"] == "safe"


async def test_profile_key_selects_profile_file(client, scratch, user_file):
    user_file.write_text('profile = "safe"')
    scratch.write(scratch.codex_home / "safe.config.toml", 'sandbox_mode = "read-only"')

    assert (await client.request("thread/start"))["sandbox"]["type"] == "readOnly"
