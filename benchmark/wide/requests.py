"""Benchmarks of the request families. They use the mock backend, to isolate the server's time."""

import base64
import itertools

from benchmark.wide.inputs import RARE_WORD
from benchmark.wide.rig import REPEAT_COUNT, Harness
from claude_codex.core.api import uuid7
from claude_codex.core.testing import Client

FULL_ACCESS_POLICY = {"type": "dangerFullAccess"}


async def measure_chats(harness: Harness) -> None:
    """Measure listing, search and sidebar requests among many threads."""
    _, thread, *other_threads = await harness.inputs.ensure_threads()
    common_word, target = harness.inputs.words[0], {"threadId": thread}
    async with harness.run_server(MOCK=1) as client:
        # Indexes the generated threads.
        await client.request("thread/search", searchTerm=RARE_WORD)
        row = "`thread/list`, a page of 50"
        page = await harness.measure_repeated_request(row, "thread/list", "first", limit=50)
        await harness.measure_repeated_request(
            row, "thread/list", "next", limit=50, cursor=page["nextCursor"]
        )
        await harness.measure_repeated_request(
            row, "thread/list", "by update", limit=50, sortKey="updated_at"
        )
        project_params = {
            "name": "p",
            "roots": [],
            "idempotencyKey": uuid7(),
            "threads": other_threads[::2],
        }
        project = (await client.request("project/import", **project_params))["project"]["id"]
        filters = {"cwd": "/nowhere", "searchTerm": RARE_WORD, "projectId": project}
        for name, value in (filters | {"sourceKinds": ["cli"], "archived": True}).items():
            await harness.measure_repeated_request(
                "`thread/list`, filtered", "thread/list", name, **{name: value}
            )
        for term in (
            RARE_WORD,
            common_word,
            common_word[:2],
            f"{common_word} {RARE_WORD}",
            "not there",
        ):
            await harness.measure_repeated_request(
                "`thread/search`", "thread/search", term, searchTerm=term
            )
        await harness.measure_repeated_request("Projects and sections", "project/list")
        for index in range(REPEAT_COUNT):
            row = "Projects and sections"
            await harness.measure_request(row, "project/update", projectId=project, name=str(index))
            section = (await harness.measure_request(row, "threadSection/create", name="s"))[
                "section"
            ]["id"]
            await harness.measure_request(row, "thread/section/move", sectionId=section, **target)
            await harness.measure_request(row, "threadSection/delete", sectionId=section)
            row, key = "A thread's details", {"attachmentType": "t", "identityKey": "k"}
            await harness.measure_request(row, "thread/attachment/add", payload={}, **key, **target)
            await harness.measure_request(row, "thread/attachmentOwner/list", **key)
            await harness.measure_request(row, "thread/attachment/remove", **key, **target)
            await harness.measure_request(row, "thread/name/set", name=str(index), **target)
            await harness.measure_request(
                row, "thread/metadata/update", gitInfo={"branch": str(index)}, **target
            )
            revision = (await harness.measure_request(row, "thread/read", **target))["readState"][
                "revision"
            ]
            read = {"operation": {"type": "read"}, "expectedRevision": revision}
            await harness.measure_request(row, "thread/readState/update", **read, **target)
            row = "Start, archive or delete a thread"
            new_thread = (await harness.measure_request(row, "thread/start"))["thread"]["id"]
            for verb in ("archive", "unarchive", "delete"):
                await harness.measure_request(row, f"thread/{verb}", threadId=new_thread)
        await client.request("project/delete", projectId=project)


async def measure_history(harness: Harness) -> None:
    """Measure reading, changing and continuing one long thread."""
    target = {"threadId": (await harness.inputs.ensure_threads())[0]}
    async with harness.run_server(MOCK=1) as client:
        row = "A page of history"
        page = await harness.measure_repeated_request(
            row, "thread/turns/list", "summaries", **target
        )
        turn = next(turn for turn in page["data"] if turn["items"])
        await harness.measure_repeated_request(
            row, "thread/turns/list", "full", limit=10, itemsView="full", **target
        )
        await harness.measure_repeated_request(row, "thread/items/list", **target)
        anchor = {"type": "item", "itemId": turn["items"][0]["id"]}
        await harness.measure_repeated_request(
            row, "thread/items/list", "anchor", cursor=anchor, turnId=turn["id"], **target
        )
        await harness.measure_repeated_request(row, "thread/timeline/list", **target)
        await harness.measure_repeated_request(
            "Open a thread", "thread/resume", excludeTurns=True, initialTurnsPage={}, **target
        )
        await harness.measure_repeated_request(
            "The whole history", "thread/read", includeTurns=True, **target
        )
        for term in (RARE_WORD, harness.inputs.words[0]):
            await harness.measure_repeated_request(
                "Find in a thread", "thread/searchOccurrences", term, searchTerm=term, **target
            )
        for _ in range(3):
            fork = (
                await harness.measure_request(
                    "Fork a thread", "thread/fork", excludeTurns=True, **target
                )
            )["thread"]
            row = "Revert or delete the fork"
            await harness.measure_request(
                row, "thread/revert", threadId=fork["id"], beforeTurnId=turn["id"]
            )
            await harness.measure_request(row, "thread/delete", threadId=fork["id"])
        for _ in range(REPEAT_COUNT):
            await _measure_turn_requests(harness, client, target["threadId"])


async def _measure_turn_requests(harness: Harness, client: Client, thread: str) -> None:
    target, user_input = {"threadId": thread}, [{"type": "text", "text": "mock: wait"}]
    await harness.measure("A whole turn", "turn/start", client.run(thread, "hello"))
    # Before `mock: wait`: the mock backend would find that line in a review's context.
    row = "A review or a `!` command, to its end"
    review = {"target": {"type": "custom", "instructions": "Look"}}
    for method, params in (("review/start", review), ("thread/shellCommand", {"command": "true"})):
        await client.request(method, **params, **target)
        await harness.measure(row, method, client.finish(thread))
    row = "Start, steer or interrupt a turn"
    turn = (await harness.measure_request(row, "turn/start", input=user_input, **target))["turn"][
        "id"
    ]
    await harness.measure_request(
        row, "turn/steer", input=user_input, expectedTurnId=turn, **target
    )
    other_row = "Queue, goal and settings"
    added = await harness.measure_request(
        other_row, "thread/queue/add", input=user_input, clientUserMessageId=turn, **target
    )
    await harness.measure_request(other_row, "thread/queue/list", **target)
    queued = added["queuedSubmission"]["id"]
    await harness.measure_request(
        other_row, "thread/queue/delete", queuedSubmissionId=queued, **target
    )
    await harness.measure_request(
        other_row, "thread/goal/set", objective="Finish", status="paused", **target
    )
    await harness.measure_request(other_row, "thread/goal/clear", **target)
    await harness.measure_request(other_row, "thread/settings/update", effort="high", **target)
    await harness.measure_request(other_row, "thread/backgroundTerminals/list", **target)
    await harness.measure_request(row, "turn/interrupt", turnId=turn, **target)
    await client.finish(thread, turn)


async def measure_settings(harness: Harness) -> None:
    """Measure the host queries that a client sends when it connects."""
    async with harness.run_server():
        for method in ("config/read", "permissionProfile/list", "experimentalFeature/list"):
            await harness.measure_repeated_request("Config", method)
        write = {"keyPath": "model_reasoning_effort", "mergeStrategy": "replace"}
        for effort in ("low", "high") * 4:
            await harness.measure_request("Config", "config/value/write", value=effort, **write)
        for family in ("model", "skills", "hooks", "mcpServerStatus", "plugin", "app"):
            await harness.measure_repeated_request(
                "Models, skills, hooks and MCP servers", f"{family}/list"
            )
        for method in ("account/read", "account/usage/read", "server/diagnostics"):
            await harness.measure_repeated_request("Account and host", method)


async def measure_workspace(harness: Harness) -> None:
    """Measure file, process and diff requests."""
    directory = harness.inputs.checkout
    file, copy = str(directory / "changed"), str(harness.scratch.root / "copy")
    async with harness.run_server(MOCK=1):
        await harness.measure_repeated_request(
            "`gitDiffToRemote`", "gitDiffToRemote", cwd=str(directory)
        )
        row = "Read, write or copy a file of the diff's size"
        content = await harness.measure_repeated_request(row, "fs/readFile", path=file)
        assert len(base64.b64decode(content["dataBase64"])) == harness.size.diff_bytes
        await harness.measure_repeated_request(row, "fs/writeFile", path=copy, **content)
        await harness.measure_repeated_request(
            row, "fs/copy", sourcePath=file, destinationPath=copy
        )
        cat_params = {
            "command": ["cat", file],
            "sandboxPolicy": FULL_ACCESS_POLICY,
            "disableOutputCap": True,
        }
        await harness.measure_repeated_request(
            "`command/exec` that prints it", "command/exec", **cat_params
        )
        for name in map(str, range(REPEAT_COUNT)):
            row = "Other `fs/*`"
            await harness.measure_request(row, "fs/readDirectory", path=str(directory))
            await harness.measure_request(row, "fs/getMetadata", path=file)
            await harness.measure_request(row, "fs/watch", path=str(directory), watchId=name)
            await harness.measure_request(row, "fs/unwatch", watchId=name)
            row, target = "`process/*` with a terminal", {"processHandle": name}
            await harness.measure_request(
                row, "process/spawn", command=["cat"], cwd="/", tty=True, **target
            )
            await harness.measure_request(row, "process/writeStdin", deltaBase64="eAo=", **target)
            await harness.measure_request(row, "process/kill", **target)


async def measure_files(harness: Harness) -> None:
    """Measure fuzzy file search."""
    roots, target = [str(harness.inputs.tree)], {"sessionId": "s"}
    queries = [*itertools.accumulate("_".join(harness.inputs.words[3:5]) + ".tsx")]
    async with harness.run_server(MOCK=1) as client:
        await client.request("fuzzyFileSearch/sessionStart", roots=roots, **target)
        await harness.measure("File search: the first walk", "", client.next(SEARCH_COMPLETED))
        for query in queries:
            await harness.measure(
                "File search: a keystroke", "session", _send_keystroke(client, query)
            )
            await client.next(SEARCH_COMPLETED)
        for query in queries:
            await harness.measure_request(
                "File search: a keystroke", "fuzzyFileSearch", query=query, roots=roots
            )
        for _ in range(3):
            new_file = harness.scratch.write(harness.inputs.tree / uuid7())
            await harness.measure(
                "File search: until a new file is found",
                "",
                _wait_until_found(client, new_file.name, roots),
            )
            new_file.unlink()


SEARCH_COMPLETED = "fuzzyFileSearch/sessionCompleted"


async def _send_keystroke(client: Client, query: str) -> None:
    await client.request("fuzzyFileSearch/sessionUpdate", sessionId="s", query=query)
    await client.next("fuzzyFileSearch/sessionUpdated", query=query)


async def _wait_until_found(client: Client, name: str, roots: list[str]) -> None:
    while not (await client.request("fuzzyFileSearch", query=name, roots=roots))["files"]:
        pass
