import json

import pytest

pytestmark = pytest.mark.anyio


def test_status_exits_3_without_daemon(host):
    result = host.claude_codex("status", "--json")

    assert (result.returncode, json.loads(result.stdout)["running"]) == (3, False)


async def test_status_shows_clients_threads_processes_and_memory(host):
    host.configure(MOCK=1)
    daemon = host.start_daemon()
    async with host.socket() as client:
        await client.initialize("codex_desktop", "26")
        await client.start_thread()
        thread = await client.start_thread(approvalPolicy="untrusted")
        await client.start_turn(thread, "mock: approval")
        await client.next("item/commandExecution/requestApproval")

        status = json.loads(host.claude_codex("status", "--json").stdout)
        text = host.claude_codex("status").stdout

    assert status["clients"] == ["codex_desktop 26"]
    assert [(c["id"], c["state"]) for c in status["chats"]] == [(thread, "waitingOnApproval")]
    assert status["processes"][0]["pid"] == status["pid"] == daemon.pid
    assert status["memoryBytes"] > 10 << 20
    assert f"{thread}  waitingOnApproval" in text
