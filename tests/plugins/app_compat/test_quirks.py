"""Messages that differ between the App and other clients."""

import pytest

from claude_codex.core.testing import ApiError, Use
from claude_codex.plugins.app_compat.builds import KNOWN_BUILDS

pytestmark = pytest.mark.anyio

OLD_BUILD = "26.825.100"


def make_text_input(text):
    return [{"type": "text", "text": text}]


def get_echoed_texts(client, method="item/completed"):
    items = [params["item"] for params in client.params(method)]
    return [item["content"][0]["text"] for item in items if item["type"] == "userMessage"]


@pytest.mark.app_rule("client-info")
@pytest.mark.parametrize("build", KNOWN_BUILDS)
async def test_known_build_gets_account_update_and_no_warning(client, connect_app, build):
    app = await connect_app(build)
    await app.request("thread/list")

    assert [message.get("method") for message in app.messages] == [None, "account/updated", None]
    assert app.params("account/updated") == [{"authMode": "apikey", "planType": None}]
    assert client.params("account/updated") == []


@pytest.mark.app_rule("client-info", "config-warnings")
async def test_unknown_build_is_warned_once_per_connection(server, client, connect_app, caplog):
    windows = [await connect_app("27.101.1"), await connect_app("27.101.1")]
    others = [client, await connect_app(), await server.connect("codex_latex_preview", "27.101.1")]

    for app in windows:
        assert (await app.run(await app.start_thread(), "hello")).status == "completed"
    for app in windows:
        (warning,) = app.params("configWarning")
        assert "27.101.1" in warning["summary"]
        assert "check-app-upgrade" in warning["details"]
    assert [other.params("configWarning") for other in others] == [[], [], []]
    assert caplog.text.count("27.101.1") == 2


@pytest.mark.parametrize("build", ["", "dev\nforged line", "9" * 10_000, "２６.930"])
async def test_any_build_string_is_accepted_and_logged_on_one_short_line(
    client, connect_app, caplog, build
):
    app = await connect_app(build)

    assert (await app.run(await app.start_thread(), "hello")).status == "completed"
    (line,) = [r.getMessage() for r in caplog.records if r.name.startswith("claude_codex")]
    assert line.isprintable()
    assert len(line) < 200


@pytest.mark.app_rule("optimistic-user-message")
async def test_user_message_echo_is_dropped_only_for_sending_app(client, connect_app):
    first, second = await connect_app(), await connect_app()
    thread = await first.start_thread()
    clients = {"first": first, "second": second, "another client": client}
    for subscriber in (second, client):
        await subscriber.request("thread/resume", threadId=thread)

    for name, sender in clients.items():
        await sender.run(thread, name)

    for subscriber in clients.values():
        stored = [
            turn["items"][0]["content"][0]["text"] for turn in await subscriber.history(thread)
        ]
        assert stored == [*clients]
    for method in ("item/started", "item/completed"):
        assert get_echoed_texts(first, method) == ["second", "another client"]
        assert get_echoed_texts(second, method) == ["first", "another client"]
        assert get_echoed_texts(client, method) == [*clients]


@pytest.mark.app_rule("optimistic-user-message", "steer-bubble")
async def test_steers_and_queued_messages_are_echoed(client, connect_app):
    app = await connect_app()
    thread = await app.start_thread()
    turn = await app.start_turn(thread, "mock: wait")
    await app.next("item/agentMessage/delta")
    assert await app.start_turn(thread, "joined\nmock: wait") == turn
    await app.next("item/agentMessage/delta")
    queued = {"input": make_text_input("queued"), "clientUserMessageId": "q"}
    await app.request("thread/queue/add", threadId=thread, **queued)

    steer = {"input": make_text_input("steered"), "clientUserMessageId": "bubble"}
    await app.request("turn/steer", threadId=thread, expectedTurnId=turn, **steer)

    assert [i["clientId"] for i in (await app.finish(thread)).items("userMessage")] == ["bubble"]
    await app.finish(thread)
    assert get_echoed_texts(app) == ["steered", "queued"]


@pytest.mark.app_rule("tool-output-turns")
async def test_handoff_is_sent_to_its_sender(client, connect_app):
    app = await connect_app()
    handoff = {"name": "handoff", "namespace": None, "output": "Take over."}

    turn = await app.run(await app.start_thread(), input=[], toolOutput=handoff)

    assert [item["output"] for item in turn.items("functionCallOutput")] == ["Take over."]


async def test_disabled_plugin_treats_app_as_generic_client(server, connect_app):
    await server.start(MOCK=1, APP_COMPAT=0)
    app = await connect_app("27.101.1")

    await app.run(await app.start_thread(), "hello")

    assert (get_echoed_texts(app), app.params("configWarning")) == (["hello"], [])


# Subagents


def summarize_items(items):
    rows = [row.get("item", row) for row in items]
    return [name for row in rows if (name := row.get("tool") or row.get("kind"))]


def script_subagent(model, answer):
    task = {"description": "Count", "prompt": "count sheep", "run_in_background": False}
    model.script("farm it out", Use("Agent", task | {"subagent_type": "general-purpose"}))
    model.script("count sheep", answer)


async def collect_history_summaries(client, thread, turn):
    """Return the distinct summaries of `turn` across all methods that return history."""

    async def fetch_page(method, **params):
        return (await client.request(method, threadId=thread, **params))["data"]

    full = {"itemsView": "full"}
    resumed = await client.request("thread/resume", threadId=thread, initialTurnsPage=full)
    forked = await client.request("thread/fork", threadId=thread)
    views = [
        (await client.history(thread))[0]["items"],
        resumed["thread"]["turns"][0]["items"],
        resumed["initialTurnsPage"]["data"][0]["items"],
        forked["thread"]["turns"][0]["items"],
        (await fetch_page("thread/turns/list", sortDirection="desc", **full))[0]["items"],
        await fetch_page("thread/items/list"),
        (await fetch_page("thread/items/list", sortDirection="desc"))[::-1],
        await fetch_page("thread/turns/items/list", turnId=turn),
        await fetch_page("thread/timeline/list"),
    ]
    return {" ".join(summarize_items(view)) for view in views}


@pytest.mark.app_rule("subagent-completed-kind", "subagent-close-hides")
@pytest.mark.parametrize(
    ("answer", "current", "older"),
    [
        ("Twelve.", "spawnAgent started completed wait", "spawnAgent wait"),
        (
            ApiError(400),
            "spawnAgent started interrupted wait",
            "spawnAgent interrupted wait closeAgent",
        ),
    ],
)
async def test_older_app_receives_only_supported_subagent_items(
    claude, connect_app, model, answer, current, older
):
    script_subagent(model, answer)
    thread = await claude.start_thread()
    expected = {claude: current, await connect_app(): current, await connect_app(OLD_BUILD): older}
    for client in expected:
        await client.request("thread/resume", threadId=thread)

    turn = await claude.start_turn(thread, "farm it out")

    for client, rows in expected.items():
        live = await client.finish(thread, turn)
        started = [params["item"] for params in live.params("item/started")]
        assert " ".join(summarize_items(live.items())) == rows
        assert {item["id"] for item in started} == {item["id"] for item in live.items()}
        assert await collect_history_summaries(client, thread, turn) == {rows}
        assert thread in (await client.request("thread/loaded/list"))["data"]
        anchor = {"type": "item", "itemId": live.items("collabAgentToolCall")[-1]["id"]}
        next_page = await client.request(
            "thread/items/list", threadId=thread, turnId=turn, cursor=anchor
        )
        assert [entry["item"]["type"] for entry in next_page["data"]] == ["agentMessage"]


@pytest.mark.app_rule("subagent-completed-kind")
@pytest.mark.parametrize(
    ("build", "capabilities", "override", "expects_completed"),
    [
        ("26.930.0", {}, "", True),
        ("26.1013.1", {}, "", True),  # Below 26.930 as text, above it as numbers.
        ("27.1.1", {}, "", True),
        ("26.929.99999", {}, "", False),
        (OLD_BUILD, {"subAgentActivityCompleted": True}, "", True),
        (OLD_BUILD, {"subAgentActivityKinds": ["started", "completed"]}, "", True),
        (OLD_BUILD, {"subAgentActivityKinds": ["started"]}, "", False),
        (OLD_BUILD, {"subAgentActivityKinds": 7}, "", False),
        (OLD_BUILD, {}, "1", True),
        (KNOWN_BUILDS[-1], {}, "0", False),
    ],
)
async def test_completed_kind_depends_on_build_capabilities_and_setting(
    server, connect_app, build, capabilities, override, expects_completed
):
    await server.start(MOCK=1, SUBAGENT_COMPLETED=override)
    app = await connect_app(build, **capabilities)
    thread = await app.start_thread()
    await app.start_turn(thread, "mock: wait")
    activity = {"type": "subAgentActivity", "id": "a", "kind": "completed"}
    activity |= {"agentThreadId": thread, "agentPath": "/root/a"}

    await server.app.threads.loaded[thread].turn.complete_item(activity)

    assert (activity in (await app.history(thread))[0]["items"]) is expects_completed
    assert (
        activity in [params["item"] for params in app.params("item/completed")]
    ) is expects_completed
