"""The default permissions in a trusted project, on the real Claude Code."""

import sqlite3
from contextlib import closing

import pytest

from claude_codex.core.api import Options, Policy, SessionSpec
from claude_codex.core.testing import Use
from claude_codex.plugins.backends.claude.permissions import auto_allow

pytestmark = pytest.mark.anyio


def list_approval_requests(client):
    return [
        *client.params("item/fileChange/requestApproval"),
        *client.params("item/commandExecution/requestApproval"),
    ]


def count_notices(client):
    return sum(params["message"] == auto_allow.NOTICE for params in client.params("warning"))


@pytest.fixture
def script_work(model, scratch):
    def script(name, *extra_uses):
        write = Use("Write", {"file_path": str(scratch.project / f"{name}.edit"), "content": "x"})
        model.script(
            f"{name}, please", write, Use("Bash", {"command": f"touch {name}.command"}), *extra_uses
        )

    return script


async def test_trusted_project_asks_only_to_leave_sandbox(server, scratch, script_work):
    scratch.trust()
    outside_path = scratch.root / "outside"
    script_work(
        "alpha",
        Use("Write", {"file_path": str(outside_path), "content": "x"}),
        Use("Write", {"file_path": ".claude/settings.json", "content": "{}"}),
        Use("Bash", {"command": f"touch {outside_path}"}),
        Use("Bash", {"command": f"touch {outside_path}", "dangerouslyDisableSandbox": True}),
    )
    script_work("bravo")
    client = await server.start()
    client.decide("decline")

    turn = await client.run(await client.start_thread(), "alpha, please")
    await client.run(await client.start_thread(), "bravo, please")

    assert [item["status"] for item in turn.items() if "status" in item] == [
        *("completed", "completed", "declined", "declined", "failed", "declined")
    ]
    assert len(list_approval_requests(client)) == 3
    assert len([*scratch.project.glob("*.edit"), *scratch.project.glob("*.command")]) == 4
    assert not outside_path.exists()
    assert count_notices(client) == 1


async def test_thread_stored_by_first_release_and_its_fork_ask(server, scratch, script_work):
    scratch.trust()
    script_work("alpha")
    client = await server.start()
    thread_id = await client.start_thread()
    database_path = server.app.db.path
    await server.stop()
    with closing(sqlite3.connect(database_path, autocommit=True)) as db:
        field_path = "$.options.policy.auto_allow_eligible"
        db.execute("UPDATE threads SET record = json_remove(record, ?)", (field_path,))
    client = await server.start()
    client.decide("decline")

    await client.request("thread/resume", threadId=thread_id, permissions=":workspace")
    await client.run(thread_id, "alpha, please")
    fork = (await client.request("thread/fork", threadId=thread_id))["thread"]

    assert (len(list_approval_requests(client)), count_notices(client)) == (2, 0)
    assert not list(scratch.project.glob("alpha.*"))
    assert not (await build_spec(server, fork["id"])).default_auto_allow


async def build_spec(server, thread_id):
    return await server.app.sessions.build_spec(server.app.threads.get_loaded(thread_id))


@pytest.mark.parametrize("condition", [None, "untrusted", "switch", "setting", "no sandbox"])
async def test_default_requires_every_condition(server, scratch, monkeypatch, condition):
    if condition != "untrusted":
        scratch.trust()
    if condition == "setting":
        settings = {"sandbox": {"autoAllowBashIfSandboxed": False}}
        scratch.write(scratch.claude_home / "settings.json", settings)
    if condition == "no sandbox":
        monkeypatch.setattr(auto_allow, "is_sandbox_usable", lambda env, cwd: False)
    await server.start(**{"SANDBOX_AUTO_ALLOW": 0} if condition == "switch" else {})
    thread = await server.app.threads.build_thread({})
    await server.app.backends.route_thread(thread, thread.options.model)

    spec = await server.app.sessions.build_spec(thread)

    assert auto_allow.is_enabled(spec, thread.options.policy) == (condition is None)


@pytest.mark.parametrize(
    "policy",
    [
        Policy(approval="untrusted"),
        Policy(approval="on-failure"),
        Policy(sandbox={"type": "readOnly"}),
        Policy(sandbox={"type": "externalSandbox"}),
        Policy(plan=True),
    ],
)
def test_default_does_not_apply_to_other_policies(policy):
    spec = SessionSpec("/", Options(), {}, default_auto_allow=True)

    assert auto_allow.is_enabled(spec, Policy())
    assert not auto_allow.is_enabled(spec, policy)
