"""Run one round on bare Claude Code with the Agent SDK client, and print the samples as JSON.

This is a separate process because the SDK passes its whole environment to Claude Code.
"""

import asyncio
import json
import time
from dataclasses import replace

import psutil

from benchmark import script
from benchmark.measure import get_elapsed_ms
from benchmark.rows import Row, Samples


async def run_round(samples: Samples) -> None:
    started_at = time.perf_counter()
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage, StreamEvent

    samples[Row.SDK_IMPORT].append(get_elapsed_ms(started_at))
    options = ClaudeAgentOptions(
        model="sonnet",
        system_prompt={"type": "preset", "preset": "claude_code"},
        include_partial_messages=True,
        env={"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"},  # As the product does.
    )

    async def run_turn(claude: ClaudeSDKClient, text: str, row: Row | None = None) -> str:
        """Record the time to first token (total time for `Row.FLOOD`). Return the
        session id.
        """
        start = started_at if row is Row.LAUNCH_TO_TOKEN else time.perf_counter()
        first_token_ms = 0.0
        await claude.query(text)
        async for message in claude.receive_response():
            if isinstance(message, StreamEvent) and message.event["type"] == "content_block_delta":
                first_token_ms = first_token_ms or get_elapsed_ms(start)
        if not isinstance(message, ResultMessage) or message.is_error:
            raise RuntimeError(f"the turn failed: {message}")
        if row:
            samples[row].append(get_elapsed_ms(start) if row is Row.FLOOD else first_token_ms)
        return message.session_id

    started_at = time.perf_counter()
    async with ClaudeSDKClient(options) as claude:
        await run_turn(claude, script.HELLO_PROMPT, Row.LAUNCH_TO_TOKEN)
        await asyncio.sleep(script.FOLLOW_UP_DELAY_SECONDS)
        await run_turn(claude, script.LONG_REPLY_PROMPT, Row.FLOOD)
        samples[Row.MEMORY].append(psutil.Process().memory_info().rss / 1e6)
    async with ClaudeSDKClient(options) as claude:
        await asyncio.sleep(script.FIRST_MESSAGE_DELAY_SECONDS)
        session_id = await run_turn(claude, script.HELLO_PROMPT, Row.NEW_CHAT)
        for _ in range(script.FOLLOW_UP_COUNT):
            await asyncio.sleep(script.FOLLOW_UP_DELAY_SECONDS)
            await run_turn(claude, script.HELLO_PROMPT, Row.FOLLOW_UP)
    async with ClaudeSDKClient(replace(options, resume=session_id)) as claude:
        await asyncio.sleep(script.FIRST_MESSAGE_DELAY_SECONDS)
        await run_turn(claude, script.HELLO_PROMPT, Row.REOPENED)


if __name__ == "__main__":
    round_samples = Samples()
    asyncio.run(run_round(round_samples))
    print(json.dumps({row.name: values for row, values in round_samples.items()}))
