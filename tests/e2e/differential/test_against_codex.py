"""Real `codex app-server` and this server on real Claude Code differ only by `differences.toml`."""

import pytest

from claude_codex.core.testing import Client
from claude_codex.core.testing.schema import get_codex_executable
from claude_codex.plugins.config.keys import UNSUPPORTED_KEYS, VISIBLE_KEYS

pytestmark = pytest.mark.anyio

UNKNOWN_ID = "01a2d756-4656-7802-8df2-700faf5cafd9"
PINNED_SECTION_ID = "01984de2-8f74-7c91-a3b2-5c5e937cf318"
FULL_ACCESS = {"sandboxPolicy": {"type": "dangerFullAccess"}}


def make_text_input(content):
    return [{"type": "text", "text": content, "text_elements": []}]


async def exercise_history(recorder):
    request, thread = recorder.record_request, await recorder.create_thread("one", "two", "three")
    turns = (await request("thread/read", threadId=thread, includeTurns=True))["thread"]["turns"]
    await request("thread/name/set", threadId=thread, name="  Named ")
    await request("thread/list")
    await request("thread/list", searchTerm="Nam")
    ids = [turns[0]["items"][0]["id"], "unknown"]
    await request("thread/items/read", threadId=thread, turnId=turns[0]["id"], itemIds=ids)
    await request("getConversationSummary", conversationId=thread)
    for git in ({"branch": "b", "originUrl": "https://me:pw@host/x"}, {"branch": None}):
        await request("thread/metadata/update", threadId=thread, gitInfo=git, daybreakEnabled=True)
    fork = await recorder.client.request("thread/fork", threadId=thread, lastTurnId=turns[1]["id"])
    await request("thread/turns/list", threadId=(fork := fork["thread"]["id"]))
    await request("thread/unsubscribe", threadId=fork)
    await request("thread/delete", threadId=fork)
    await request("thread/archive", threadId=thread)
    await request("thread/list")
    await request("thread/list", archived=True)
    await request("thread/resume", threadId=thread)
    await request("thread/unarchive", threadId=thread)
    await request("thread/turns/list", threadId=thread, itemsView="notLoaded")
    await request("thread/resume", threadId=thread, excludeTurns=True)
    await request("thread/revert", threadId=thread, beforeTurnId=turns[2]["id"])
    await request("thread/turns/list", threadId=thread, itemsView="full")


async def exercise_paging(recorder):
    request, thread = recorder.record_request, await recorder.create_thread("one", "two", "three")
    for method in ("thread/turns/list", "thread/items/list"):
        for sort_direction, reverse_direction in (("asc", "desc"), ("desc", "asc")):
            scope = {"threadId": thread, "limit": 2}
            page = await request(method, sortDirection=sort_direction, **scope)
            page = await request(
                method, sortDirection=sort_direction, cursor=page["nextCursor"], **scope
            )
            await request(
                method, sortDirection=reverse_direction, cursor=page["backwardsCursor"], **scope
            )
    entry = page["data"][-1]
    for item in (entry["item"]["id"], "unknown"):
        anchor = {"type": "item", "itemId": item}
        await request("thread/items/list", threadId=thread, turnId=entry["turnId"], cursor=anchor)
    page = {"nextCursor": None}
    for _ in range(3):
        page = await request(
            "thread/timeline/list", threadId=thread, limit=5, cursor=page["nextCursor"]
        )
    for method in ("thread/turns/list", "thread/items/list", "model/list"):
        await request(method, threadId=thread, cursor="zz")
    await request("thread/timeline/list", "wording", threadId=thread, cursor="zz")


async def exercise_search(recorder):
    request = recorder.record_request
    thread = await recorder.create_thread(
        f"Ünï 你好 pin  one\n100% PIN {'x' * 200} 😀 pin {'y' * 200}", "pin"
    )
    for term in (" PIN ", "üNÏ", "你好", "%", "yyy", "scripted", "absent", " "):
        await request("thread/search", searchTerm=term)
    scope = {"threadId": thread, "searchTerm": "pin", "limit": 2}
    page = await request("thread/searchOccurrences", **scope)
    await request("thread/searchOccurrences", cursor=page["nextCursor"], **scope)
    await request("thread/searchOccurrences", threadId=thread, searchTerm="")
    await request("thread/name/set", threadId=thread, name="Zebra")
    await request("thread/search", "name", searchTerm="zebra")


async def exercise_read_state(recorder):
    request, thread = recorder.record_request, await recorder.create_thread("one", "two")
    for operation in ("unread", "read"):
        revision = (await request("thread/read", threadId=thread))["readState"]["revision"]
        change = {
            "threadId": thread,
            "operation": {"type": operation},
            "expectedRevision": revision,
        }
        await request("thread/readState/update", **change)
        await request("thread/readState/update", **change)
        await recorder.client.run(thread, "more")
    await request("thread/list")


async def exercise_queue(recorder):
    request, thread = recorder.record_request, await recorder.create_thread()
    hold, ids = await recorder.start_blocking_turn(thread), []
    for name in "abc":
        added = await request(
            "thread/queue/add",
            threadId=thread,
            input=make_text_input(name),
            clientUserMessageId=name,
        )
        ids.append(added["queuedSubmission"]["id"])
    await request("thread/queue/reorder", threadId=thread, queuedSubmissionIds=ids[:1])
    await request("thread/queue/reorder", threadId=thread, queuedSubmissionIds=ids[::-1])
    await request(
        "thread/queue/update",
        threadId=thread,
        queuedSubmissionId=ids[0],
        input=make_text_input("z"),
    )
    page = await request("thread/queue/list", threadId=thread, limit=2)
    await request("thread/queue/list", threadId=thread, cursor=page["nextCursor"])
    for _ in range(2):
        await request("thread/queue/delete", threadId=thread, queuedSubmissionId=ids[1])
    await request("thread/queue/start", threadId=thread)
    hold.release()
    for _ in range(3):
        await recorder.client.finish(thread)
    await request("thread/queue/start", threadId=thread)
    for turn in (await request("thread/turns/list", threadId=thread))["data"]:
        del turn["items"][0]["id"]  # Whether it equals the queue entry's id is unspecified.


async def exercise_goals(recorder):
    request, thread = recorder.record_request, await recorder.create_thread("one")
    await request("thread/goal/get", threadId=thread)
    for change in (
        {"status": "paused"},
        {"objective": " "},
        {"objective": "Do it", "status": "paused", "tokenBudget": 0},
        {"objective": " Do it ", "status": "paused", "tokenBudget": 150},
        {"objective": "Do more"},
        {"tokenBudget": None},
        {"status": "complete"},
    ):
        await request("thread/goal/set", threadId=thread, **change)
    for method in ("get", "clear", "clear", "get"):
        await request(f"thread/goal/{method}", threadId=thread)


async def exercise_projects(recorder):
    request, thread = recorder.record_request, await recorder.create_thread("one")
    base = {"name": " P ", "roots": [{"path": "/a/../b/"}], "idempotencyKey": "k"}
    a = (await request("project/create", **base, metadata={"x": "y"}))["project"]["id"]
    await request("project/create", **base | {"name": "again"})
    base["idempotencyKey"] = "other"
    for invalid in (
        {"name": " "},
        {"idempotencyKey": ""},
        {"roots": [{"path": "/a"}, {"path": "/a/"}]},
        {"threads": [UNKNOWN_ID]},
        {"threads": [thread, thread]},
    ):
        await request("project/import", **base | invalid)
    b = (await request("project/import", **base, threads=[thread]))["project"]["id"]
    for change in ({"name": "Q", "roots": []}, {"name": "Q"}, {"metadata": {}}):
        await request("project/update", projectId=a, **change)
    for before in (a, a, b, "unknown"):
        await request("project/move", projectId=b, beforeProjectId=before)
    await request("project/list", cursor=(await request("project/list", limit=1))["nextCursor"])
    for key in ("position", "recencyAt", None):
        for direction in ("asc", "desc", None):
            await request("project/list", sortKey=key, sortDirection=direction)
    for project in (a, a, "", "unknown", b):
        await request("thread/metadata/update", threadId=thread, projectId=project)
    for project in (a, b, None, "unknown"):
        await request("thread/list", projectId=project)
    for method in ("delete", "delete", "read"):
        await request(f"project/{method}", projectId=b)
    await request("project/create", **base)
    await request("project/create", **base | {"idempotencyKey": "third"})
    await request("project/list")


async def exercise_sections(recorder):
    request, (a, b, c) = (
        recorder.record_request,
        [await recorder.create_thread(name) for name in "abc"],
    )
    await request("threadSection/create", name=" ")
    created = await request("threadSection/create", name=" S ", appearance={"color": "red"})
    section = created["section"]["id"]
    for target in (section, PINNED_SECTION_ID, UNKNOWN_ID):
        await request("threadSection/update", sectionId=target, name="T")
    await request(
        "threadSection/list", cursor=(await request("threadSection/list", limit=1))["nextCursor"]
    )
    await request("threadSection/update", sectionId=section, name="U", appearance=None)
    for thread, target, before in (
        *((a, section, None), (b, section, None), (c, section, a), (a, section, None)),
        *(
            (a, section, a),
            (b, PINNED_SECTION_ID, a),
            (b, None, a),
            (b, UNKNOWN_ID, None),
            (UNKNOWN_ID, PINNED_SECTION_ID, None),
        ),
    ):
        await request(
            "thread/section/move", threadId=thread, sectionId=target, beforeThreadId=before
        )
    order = {"sectionId": section, "sortKey": "section_position", "limit": 2}
    await request(
        "thread/list", cursor=(await request("thread/list", **order))["nextCursor"], **order
    )
    await request("thread/list", sortKey="section_position")
    await request("thread/section/move", threadId=a, sectionId=PINNED_SECTION_ID)
    for target in (section, section, PINNED_SECTION_ID):
        await request("threadSection/delete", sectionId=target)
    await request("thread/list", sectionId=PINNED_SECTION_ID)
    await request("thread/list", sectionId=None)


async def exercise_attachments(recorder):
    request, (a, b) = recorder.record_request, [await recorder.create_thread(name) for name in "ab"]
    attachment_key = {"attachmentType": "worktree", "identityKey": "one"}
    for thread, payload in (
        (a, {"n": 1}),
        (a, {"n": 2}),
        (b, 3),
        (UNKNOWN_ID, 4),
        (a, "x" * 70_000),
    ):
        await request("thread/attachment/add", threadId=thread, payload=payload, **attachment_key)
    for key in ("two", " "):
        await request(
            "thread/attachment/add",
            threadId=a,
            payload=[5],
            **attachment_key | {"identityKey": key},
        )
    page = await request("thread/attachment/list", threadId=a, limit=1)
    await request("thread/attachment/list", threadId=a, cursor=page["nextCursor"])
    await request("thread/archive", threadId=b)
    for archived in (None, True, False):
        await request("thread/attachmentOwner/list", archived=archived, **attachment_key)
    for thread in (a, a, UNKNOWN_ID):
        await request("thread/attachment/remove", threadId=thread, **attachment_key)
    await request("thread/delete", threadId=b)
    await request("thread/attachmentOwner/list", **attachment_key)


async def exercise_config(recorder):
    async def write_value(key, value, label="", strategy="replace", **params):
        edit = {"keyPath": key, "value": value, "mergeStrategy": strategy}
        return await recorder.record_request("config/value/write", label, **edit, **params)

    version = (await write_value("personality", "friendly"))["version"]
    await write_value("personality", "pragmatic", expectedVersion=version)
    await write_value("personality", "friendly", expectedVersion=version)
    await write_value("personality", "friendly", filePath=str(recorder.scratch.project / "c.toml"))
    await write_value("model_reasoning_summary", "detailed")
    await write_value("desktop", {"list": ["a", "b"], "table": {"x": True}})
    await write_value("desktop.table", {"y": "é"}, strategy="upsert")
    await write_value("analytics", {"enabled": False})
    await write_value("check_for_update_on_startup", None)
    await write_value('projects."/a.b".trust_level', "trusted")
    for key in ("", "a..b", 'a."b', "no.such.key"):
        await write_value(key, None)
    await write_value("desktop.null", [None])
    await write_value("sandbox_workspace_write.writable_roots", ["/b"])
    for key, invalid in {
        "sandbox_mode": "bogus",
        "sandbox_workspace_write.writable_roots": ["relative"],
        "model_reasoning_effort": "",
        "project_doc_max_bytes": -1,
        "shell_environment_policy.inherit": "Core",
    }.items():
        await write_value(key, invalid, "wording")
    edits = [
        {"keyPath": key, "value": "x", "mergeStrategy": "replace"} for key in ("desktop.z", "")
    ]
    await recorder.record_request("config/batchWrite", edits=edits)
    read = await recorder.record_request("config/read", includeLayers=True)
    # Codex adds about a hundred defaults. Compare only the keys that the files set.
    written = ("personality", "model_reasoning_summary", "desktop", "projects", "analytics")
    written += ("sandbox_workspace_write",)
    read["config"] = {key: read["config"][key] for key in written}
    await write_value("model_verbosity", "low", "no effect")
    await recorder.record_request("permissionProfile/list")
    await recorder.record_request("collaborationMode/list")


async def exercise_files(recorder):
    request, directory = recorder.record_request, recorder.scratch.project / "d/e"
    file, copy = str(directory / "f"), str(directory.with_name("copy"))
    await request("fs/createDirectory", path=str(directory))
    await request("fs/writeFile", path=file, dataBase64="aGk=")
    await request("fs/writeFile", "wording", path=file, dataBase64="!!")
    await request("fs/writeFile", path=f"{directory}/no/parent", dataBase64="")
    for path in (file, str(directory), f"{directory}/missing"):
        for method in ("readFile", "getMetadata", "readDirectory"):
            await request(f"fs/{method}", path=path)
    await request("fs/readFile", "wording", path="relative")
    for recursive in (False, True):
        await request(
            "fs/copy", sourcePath=str(directory), destinationPath=copy, recursive=recursive
        )
    await request("fs/readFile", path=f"{copy}/f")
    for params in ({"recursive": False}, {}, {}, {"force": False}):
        await request("fs/remove", path=copy, **params)
    for method in ("watch", "watch", "unwatch", "unwatch"):
        await request(f"fs/{method}", path=str(directory), watchId="w")


async def exercise_commands(recorder):
    request, cwd = recorder.record_request, str(recorder.scratch.project)
    for command, params in (
        (["sh", "-c", "echo out; echo err >&2; exit 3"], {}),
        (["sh", "-c", "echo $X; pwd"], {"env": {"X": "y"}, "cwd": cwd}),
        (["echo", "abcdefg"], {"outputBytesCap": 4}),
        (["sleep", "30"], {"timeoutMs": 100}),
        (["cat"], {"tty": True}),
        (["no-such-program"], {}),
        ([], {}),
    ):
        await request("command/exec", command=command, **params, **FULL_ACCESS)
    await request("command/exec/terminate", processId="unknown")
    # The servers start with `filters` that pass only one of these variables.
    await request(
        "command/exec", command=["/usr/bin/printenv", "HOME", "LANG", "TMPDIR"], **FULL_ACCESS
    )
    spawn = {"command": ["cat"], "cwd": cwd, "processHandle": "h", "streamStdin": True}
    await request("process/spawn", **spawn)
    await request("process/spawn", **spawn)
    await request("process/writeStdin", processHandle="h", deltaBase64="aGkK", closeStdin=True)
    await recorder.client.next("process/exited")
    await request("process/kill", processHandle="unknown")


async def exercise_errors(recorder):
    request, thread = recorder.record_request, await recorder.create_thread("one")
    await request("initialize", clientInfo={"name": "again", "version": "1"})
    await request("no/such/method", "unknown")
    await request("thread/read")
    await request("thread/read", "wording", threadId=5)
    for method in (
        *("read", "resume", "fork", "archive", "unarchive", "delete", "unsubscribe"),
        *("turns/list", "goal/get", "compact/start", "settings/update", "attachment/list"),
    ):
        await request(f"thread/{method}", threadId=UNKNOWN_ID)
    await request("thread/timeline/list", "no thread", threadId=UNKNOWN_ID)
    await request("turn/start", threadId=UNKNOWN_ID, input=make_text_input("a"))
    await request("turn/start", threadId=thread, input=make_text_input("a" * 1_048_577))
    await request(
        "turn/steer", threadId=thread, input=make_text_input("a"), expectedTurnId=UNKNOWN_ID
    )
    remote_environments = [{"environmentId": "far", "cwd": "/"}]
    await request("thread/start", environments=remote_environments)
    await request(
        "turn/start", threadId=thread, input=make_text_input("a"), environments=remote_environments
    )
    for turn in (UNKNOWN_ID, ""):
        await request("turn/interrupt", threadId=thread, turnId=turn)
    await request("thread/name/set", threadId=thread, name=" ")
    await request("thread/revert", threadId=thread, beforeTurnId=UNKNOWN_ID)
    await request("thread/start", projectId="unknown")
    await request("thread/items/read", threadId=thread, turnId="a", itemIds=[])
    for change in ({}, {"gitInfo": {}}, {"gitInfo": {"branch": " "}}):
        await request("thread/metadata/update", threadId=thread, **change)
    hold = await recorder.start_blocking_turn(thread)
    for expected in (UNKNOWN_ID, ""):
        await request(
            "turn/steer", threadId=thread, input=make_text_input("a"), expectedTurnId=expected
        )
    await request("turn/interrupt", threadId=thread, turnId=UNKNOWN_ID)
    hold.release()
    await recorder.client.finish(thread)
    for environment in ("local", "unknown"):
        await request("environment/status", environmentId=environment)
    await request("userVerification/enroll")


SCRIPTS = (
    *(
        exercise_history,
        exercise_paging,
        exercise_search,
        exercise_read_state,
        exercise_queue,
        exercise_goals,
        exercise_projects,
        exercise_sections,
        exercise_attachments,
    ),
    *(exercise_config, exercise_files, exercise_commands, exercise_errors),
)


@pytest.mark.parametrize("script", SCRIPTS)
async def test_responses_match_codex(compare_servers, script):
    if differences := await compare_servers(script):
        pytest.fail("\n".join(differences), pytrace=False)


async def test_exposed_config_keys_are_also_exposed_by_codex(scratch, codex_model):
    async with Client.stdio([str(get_codex_executable()), "app-server"], scratch.env) as codex:
        await codex.initialize()
        assert {*VISIBLE_KEYS, *UNSUPPORTED_KEYS} <= (await codex.request("config/read"))[
            "config"
        ].keys()
