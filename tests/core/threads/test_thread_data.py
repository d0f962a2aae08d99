"""Values that JSON cannot represent, in ``thread.data`` and in a turn's checkpoint."""

import pytest

from claude_codex.core.api import hookimpl

pytestmark = pytest.mark.anyio


async def test_hook_that_stores_a_set_is_blamed(server, caplog):
    class Writer:
        @hookimpl
        def thread_starting(self, thread):
            thread.data["seen"] = {"names": ["stored"]}

        @hookimpl
        def turn_completing(self, turn):
            turn.thread.data["seen"]["names"] = {"a set"}
            turn.thread.data["count"] = 1

    class Bystander:
        @hookimpl(trylast=True)
        def turn_completing(self, turn):
            pass

    client = await server.start(Writer(), Bystander(), MOCK=1)
    thread = await client.start_thread()

    turn = await client.run(thread, "hello")

    assert turn.status == "completed"
    data = server.app.threads.get_loaded(thread).as_stored["data"]
    assert (data["seen"], data["count"]) == ({"names": ["stored"]}, 1)
    (failure,) = [message for message in caplog.messages if "test_plugin" in message]
    assert "test_plugin_0" in failure
    assert "turn_completing stored a value that is not JSON in thread.data['seen']" in failure


@pytest.mark.parametrize("entry", [{"seen": {1}}, {"seen": b"bytes"}, {("tuple",): 1}])
async def test_value_stored_outside_a_hook_is_dropped_on_save(server, client, entry):
    thread = await client.start_thread()
    data = server.app.threads.get_loaded(thread).data
    data |= entry

    turn = await client.run(thread, "hello")

    assert turn.status == "completed"
    assert not entry.keys() & data.keys()
    (warning,) = client.params("warning")
    assert f"thread.data[{next(iter(entry))!r}]" in warning["message"]


async def test_turn_completes_when_it_cannot_be_encoded(server, client):
    async def store_invalid_checkpoint(turn):
        turn.checkpoint = {"at": {1}}

    thread = await client.start_thread()
    loaded = server.app.threads.get_loaded(thread)

    await server.app.turns.start(loaded, work=store_invalid_checkpoint)

    turn = await client.finish(thread)
    assert (turn.status, "TypeError" in turn.error) == ("failed", True)
    assert (await client.run(thread, "hello")).status == "completed"
