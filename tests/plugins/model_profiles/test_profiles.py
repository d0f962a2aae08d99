import json

import pytest

from claude_codex.core.api import FileError, RpcError
from claude_codex.core.testing import Use
from claude_codex.plugins.model_profiles.document import load_profiles
from claude_codex.plugins.model_profiles.process import build_process_spec

pytestmark = pytest.mark.anyio

FULL_ACCESS = {"approvalPolicy": "never", "sandbox": "danger-full-access"}
SERVER_ENV = {"HOME": "/h", "EDITOR": "vi", "ANTHROPIC_API_KEY": "k", "A_TOKEN": "a", "B_PIN": "b"}


def build_first_profile(*profiles, variables=SERVER_ENV):
    return build_process_spec(
        load_profiles(None, json.dumps(profiles)), profiles[0]["id"], variables
    )


def test_wildcard_inherit_excludes_credentials():
    first = {"id": "a", "inheritEnv": ["*"], "env": {"ANTHROPIC_AUTH_TOKEN": "${A_TOKEN}"}}
    other = {"id": "b", "env": {"ANTHROPIC_API_KEY": "${B_PIN}"}}

    assert build_first_profile(first, other).env == {
        "HOME": "/h",
        "EDITOR": "vi",
        "ANTHROPIC_AUTH_TOKEN": "a",
    }


def test_credential_rotation_keeps_fingerprint():
    profile = {
        "id": "a",
        "env": {"X_KEY": "${B_PIN}", "URL": "${HOME}/${A_TOKEN}", "MAX_TOKENS": "5"},
    }

    def fingerprint(**changes):
        return build_first_profile(profile, variables=SERVER_ENV | changes).fingerprint

    assert fingerprint() == fingerprint(A_TOKEN="new", B_PIN="new") != fingerprint(HOME="/other")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"id": "b", "env": {"X_KEY": "hunter2"}}, r":3: `models\.1`: X_KEY is a secret"),
        ({"id": "b", "env": {"sk-hunter2": "x"}}, r":3: `models\.1\.env`: "),
        ({"id": "b", "envfile": "hunter2"}, r":3: `models\.1\.envfile`: "),
        ({"id": "b", "inheritEnv": ["*", "A"]}, "alone"),
        ({"id": "b", "isDefault": True}, "more than one"),
        ({"id": "a"}, "same `id`"),
    ],
)
def test_invalid_document_is_rejected_without_quoting_values(second, message):
    with pytest.raises(FileError, match=message) as exc_info:
        load_profiles(None, f'[\n{{"id": "a", "isDefault": true}},\n{json.dumps(second)}]')

    assert "hunter2" not in str(exc_info.value)


@pytest.fixture
def profiles(scratch, model):
    lines = f"\ufeffexport URL={model.url}\r\nANTHROPIC_BASE_URL=${{URL}}\r\n"
    scratch.write(scratch.home / "work.env", lines).chmod(0o600)
    scratch.env["WORK_TOKEN"] = "work-token"
    env = {"ANTHROPIC_AUTH_TOKEN": "${WORK_TOKEN}", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    work = {"id": "work", "sdkModel": "opus", "envFile": "work.env", "env": env}
    document = {"defaultModel": "work", "models": [work | {"id": "other"}, work]}
    file = scratch.write(scratch.home / "profiles.json", document)
    file.chmod(0o644)
    return file


@pytest.mark.parametrize(
    ("name", "fault", "message"),
    [
        ("profiles.json", 0o664, "chmod 600"),
        ("work.env", 0o640, "chmod 600"),
        ("work.env", "link", "symbolic link"),
    ],
)
async def test_non_private_file_fails_request(server, profiles, name, fault, message):
    file = profiles.with_name(name)
    if fault == "link":
        file.symlink_to(file.rename(file.with_suffix(".real")))
    else:
        file.chmod(fault)
    client = await server.start(MODEL_PROFILES_FILE=profiles)

    with pytest.raises(RpcError, match=message):
        await client.start_thread()


async def test_child_process_uses_only_profile_provider(server, model, profiles):
    claude = await server.start(MODEL_PROFILES_FILE="~/profiles.json", CLI="/no/such/claude")
    model.script("show, please", Use("Bash", {"command": "env"}), "Done.")

    turn = await claude.run(await claude.start_thread(**FULL_ACCESS), "show, please")
    title = await claude.start_thread(ephemeral=True, threadSource="thread_title")
    await claude.run(title, "name it")

    models = (await claude.request("model/list"))["data"]
    assert [(m["id"], m["isDefault"]) for m in models] == [("other", False), ("work", True)]
    for request in model.requests:
        assert request.headers["authorization"] == "Bearer work-token"
        assert ("x-api-key" in request.headers, "opus" in request.body["model"]) == (False, True)
    environment = turn.items("commandExecution")[0]["aggregatedOutput"]
    assert [name in environment for name in ("HOME=", "scripted-model-key", "WORK_TOKEN")] == [
        1,
        0,
        0,
    ]


async def test_thread_stays_pinned_to_profile(server, scratch, profiles):
    claude = await server.start()
    older_thread = await claude.start_thread()
    await claude.run(older_thread, "hello")
    claude = await server.start(MODEL_PROFILES_FILE=profiles)
    with pytest.raises(RpcError, match="unknown model sonnet"):
        await claude.start_thread(model="sonnet")
    thread = await claude.start_thread(model="other")
    await claude.run(thread, "hello", model="work")
    with pytest.raises(RpcError, match="cannot change model process profile from work to other"):
        await claude.start_turn(thread, "hello", model="other")
    with pytest.raises(RpcError, match="from work to other"):
        await claude.request("thread/fork", threadId=thread, model="other")
    assert (await claude.request("thread/resume", threadId=thread, model="other"))[
        "model"
    ] == "work"

    scratch.write(scratch.home / "work.env", "ANTHROPIC_BASE_URL=http://127.0.0.1:9")
    for blocked_thread in (thread, older_thread):
        assert (
            len((await claude.request("thread/resume", threadId=blocked_thread))["thread"]["turns"])
            == 1
        )
        with pytest.raises(RpcError, match="cannot continue; start a new thread"):
            await claude.start_turn(blocked_thread, "hello")
        with pytest.raises(RpcError, match="cannot continue; start a new thread"):
            await claude.request("thread/fork", threadId=blocked_thread)

    message = {"input": [{"type": "text", "text": "later"}], "clientUserMessageId": "c"}
    await claude.request("thread/queue/add", threadId=thread, **message)
    with pytest.raises(RpcError, match="cannot continue"):
        await claude.request("thread/queue/start", threadId=thread)
    (queued,) = (await claude.request("thread/queue/list", threadId=thread))["data"]
    await claude.request("thread/queue/delete", threadId=thread, queuedSubmissionId=queued["id"])

    claude = await server.start()
    await claude.request("thread/resume", threadId=thread)
    assert "needs CLAUDE_CODEX_MODEL_PROFILES_FILE" in (await claude.run(thread, "hello")).error
