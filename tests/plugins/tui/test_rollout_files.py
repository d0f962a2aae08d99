from pathlib import Path

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import wait_until

pytestmark = pytest.mark.anyio


async def test_path_follows_thread_lifecycle(server, scratch):
    client = await server.start(MOCK=1)
    thread = (await client.request("thread/start"))["thread"]
    thread_id, path = thread["id"], Path(thread["path"])
    await client.run(thread_id, "hello")
    await wait_until(path.exists)

    path.unlink()
    assert [t["path"] for t in (await client.request("thread/list"))["data"]] == [str(path)]
    assert thread_id in path.read_text()

    fork = (await client.request("thread/fork", threadId="", path=str(path)))["thread"]
    assert (fork["forkedFromId"], Path(fork["path"]).exists()) == (thread_id, True)
    with pytest.raises(RpcError, match="path"):
        await client.request("thread/fork", threadId=thread_id, path=f"/other/{path.name}")

    await client.request("thread/archive", threadId=thread_id)
    (archived,) = (await client.request("thread/list", archived=True))["data"]
    archived_path = Path(archived["path"])
    assert archived_path.parent.name == "archived_sessions"
    assert (archived_path.exists(), path.exists()) == (True, False)
    await client.request("thread/unarchive", threadId=thread_id)
    assert (archived_path.exists(), path.exists()) == (False, True)

    await client.request("thread/delete", threadId=thread_id)
    assert list(scratch.codex_home.glob("**/*sessions/*")) == [Path(fork["path"])]
    assert (await client.request("thread/start", ephemeral=True))["thread"]["path"] is None
