"""Custom permission profiles, on the real Claude Code and in `command/exec`."""

import re
import tomllib

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Hold, Use, wait_until
from claude_codex.core.testing.schema import get_codex_executable

pytestmark = pytest.mark.anyio

CONFIG = """
default_permissions = "guarded"
[permissions.guarded]
extends = ":workspace"
[permissions.guarded.filesystem]
"~/private" = "deny"
"~/.codex" = "deny"
[permissions.guarded.filesystem.":workspace_roots"]
"secret.env" = "deny"
"**/*.pem" = "deny"
"conf/key" = "none"
absent = "deny"
docs = "read"
"""
DENIED_FILES = (
    "secret.env",
    "a/b/key.pem",
    "conf/key",
    "../home/private/token",
    "../home/.codex/key",
)
SCRIPT = """
grep -rh conten[t] . ~/private ~/.codex/key
mv conf moved
for file in secret.env a/b/key.pem docs/page docs/new absent created; do echo changed > $file; done
"""


@pytest.fixture
def user_file(scratch):
    for name in DENIED_FILES:
        scratch.write(name, "denied-content\n")
    scratch.write("docs/page", "readable-content\n")
    scratch.write("script.sh", SCRIPT)
    return scratch.write(scratch.codex_home / "config.toml", CONFIG)


def assert_only_allowed_writes(project):
    assert {(project / name).read_text() for name in DENIED_FILES} == {"denied-content\n"}
    assert [page.read_text() for page in (project / "docs").iterdir()] == ["readable-content\n"]
    assert not (project / "absent").exists()
    assert (project / "created").read_text() == "changed\n"


@pytest.mark.parametrize("approval_policy", ["on-request", "never"])
async def test_path_rules_bind_all_tools(claude, model, scratch, user_file, approval_policy):
    project = scratch.root / "link (1)"
    project.symlink_to(scratch.project)
    (project / "alias").symlink_to("secret.env")
    search = {"pattern": "content", "output_mode": "content"}
    calls = [
        Use("Bash", {"command": "cat secret.env"}),
        Use("Bash", {"command": "sh script.sh", "dangerouslyDisableSandbox": True}),
        Use("Read", {"file_path": str(project / "alias")}),
        Use("Grep", search),
        Use("Grep", search | {"path": str(scratch.root)}),
        Use("Write", {"file_path": str(project / "docs/new"), "content": "changed"}),
    ]
    model.script("explore", *calls, "done")
    claude.decide("accept")

    thread = await claude.start_thread(cwd=str(project), approvalPolicy=approval_policy)
    await claude.run(thread, "explore")

    transcript = str(model.requests[-1].messages)
    assert "readable-content" in transcript
    assert "denied-content" not in transcript
    assert_only_allowed_writes(scratch.project)
    approval_requests = claude.params("item/commandExecution/requestApproval")
    assert bool(approval_requests) is (approval_policy == "on-request")


async def test_command_that_would_leave_sandbox_is_refused(claude, model, scratch, user_file):
    scratch.write(
        scratch.claude_home / "settings.json", {"sandbox": {"excludedCommands": ["sh:*"]}}
    )
    model.script("explore", Use("Bash", {"command": "sh script.sh"}), "done")
    claude.decide("accept")

    await claude.run(await claude.start_thread(), "explore")

    assert "run only in the sandbox" in str(model.requests[-1].messages)
    assert not (scratch.project / "created").exists()


async def test_profile_selected_during_turn_stops_it(claude, model, user_file):
    model.script("wait", Hold())
    thread = await claude.start_thread(permissions=":workspace")
    await claude.start_turn(thread, "wait")
    await wait_until(lambda: model.requests)

    await claude.request("thread/settings/update", threadId=thread, permissions="guarded")

    assert "needs a new turn" in (await claude.finish(thread)).error


async def test_path_rules_bind_command_exec(client, scratch, user_file):
    result = await client.request("command/exec", command=["sh", "script.sh"])

    assert result["stdout"] == "readable-content\n"
    assert_only_allowed_writes(scratch.project)


async def test_denied_paths_outlast_restart_and_sandbox_change(server, user_file):
    client = await server.start()
    thread_id = await client.start_thread()
    await client.request(
        "thread/settings/update", threadId=thread_id, sandboxPolicy={"type": "readOnly"}
    )

    await (await server.start()).request("thread/resume", threadId=thread_id)

    spec = await server.app.sessions.build_spec(server.app.threads.get_loaded(thread_id))
    assert spec.options.policy.read_only
    assert f"{spec.cwd}/secret.env" in spec.path_rules.denied


async def test_real_codex_enforces_profile_itself(server, codex_model, scratch, user_file):
    """It also gets a restriction that would refuse a Claude thread."""
    codex_model.configure(scratch, allow_login_shell=False)
    scratch.env["CODEX_REAL"] = str(get_codex_executable())
    codex_model.script("explore", Use("exec_command", {"cmd": "cat secret.env docs/page"}), "done")
    client = await server.start()
    profile = tomllib.loads(CONFIG.replace('"~/.codex" = "deny"', ""))

    thread = await client.start_thread(model="gpt-5.5", approvalPolicy="never", config=profile)
    await client.run(thread, "explore")

    assert "readable-content" in str(codex_model.requests[-1].body)
    assert "denied-content" not in str(codex_model.requests[-1].body)


async def test_backend_without_path_rules_is_refused(client, user_file):
    with pytest.raises(RpcError, match="mock backend cannot enforce"):
        await client.start_thread()


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        ('filesystem.":minimal" = "read"', "`permissions.a.filesystem.:root` cannot be enforced"),
        ('extends = ":workspace"\nfilesystem.":slash_tmp" = "deny"', "filesystem.:slash_tmp`"),
        (
            'extends = ":read-only"\nfilesystem = { "/opt" = "deny", "/opt/a" = "read" }',
            "cannot grant read access inside `/opt`",
        ),
        (
            'extends = ":read-only"\nfilesystem.":workspace_roots".src = "write"',
            "cannot grant write access inside `:workspace_roots`",
        ),
        (
            'extends = ":workspace"\nnetwork = { enabled = true, domains.a = "allow" }',
            "`permissions.a.network.domains` cannot be enforced",
        ),
        ('extends = "a"', "extends itself"),
        ('extends = ":workspace"\nfilesystem."/a" = "Deny"', "one of deny, read, write"),
    ],
)
async def test_unenforceable_profile_is_refused(client, scratch, body, expected_message):
    text = f'default_permissions = "a"\n[permissions.a]\n{body}'
    user_file = scratch.write(scratch.codex_home / "config.toml", text)

    with pytest.raises(RpcError, match=f"{user_file}: .*{re.escape(expected_message)}"):
        await client.start_thread()
    assert await client.start_thread(permissions=":read-only")


async def test_path_that_claude_code_cannot_match_is_refused(client, scratch, user_file):
    directory = scratch.write("app [1]/file").parent

    with pytest.raises(RpcError, match=r"app \[1\]/secret.env`.* cannot be enforced"):
        await client.start_thread(cwd=str(directory))
