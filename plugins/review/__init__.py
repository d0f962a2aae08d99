"""Reviews changes on request, and reports findings by file and line as Codex does."""

from functools import partial

from claude_codex.core.api import (
    App,
    Json,
    Message,
    Methods,
    Request,
    RpcError,
    Thread,
    Tool,
    ToolCall,
    Turn,
    TurnKind,
    Verdict,
    create_agent_message,
    hookimpl,
    uuid7,
    wire,
)
from claude_codex.plugins.review import targets
from claude_codex.plugins.review.findings import SUBMIT_REVIEW_TOOL, ReviewReport

methods = Methods()

NO_RESPONSE_MESSAGE = "Reviewer failed to output a response."


class _ReviewTurnIds(set[str]):
    """The ids of a thread's review turns. A subagent's turn is matched by its `root_id`."""


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add("review/start", ordered=True)
async def start_review(request: Request, params: wire.ReviewStartParams) -> Json:
    app = request.app
    thread = app.threads.get_loaded(params["threadId"])
    if params.get("delivery") == "detached":
        raise RpcError("paginated threads do not support detached review")
    if thread.parent_id:
        raise RpcError("a subagent accepts no direct input: start the review there")
    label, task = await targets.describe_target(app, thread, params["target"])
    message = Message.from_params({"input": [{"type": "text", "text": label}]})
    message.params, message.prompt, message.context = {}, [], [targets.build_instructions(task)]
    thread.preview = thread.preview or f"Review {label}"[:200]
    work = partial(_run_review, label=label, message=message)
    turn = await app.turns.start(
        thread, work=work, kind=TurnKind.REVIEW, steerable=False, request=request
    )
    return {"turn": {**turn.to_header(), "items": [message.item]}, "reviewThreadId": thread.id}


async def _run_review(turn: Turn, label: str, message: Message) -> None:
    turn.thread.stash[_ReviewTurnIds].add(turn.id)
    await turn.complete_item({"type": "enteredReviewMode", "id": uuid7(), "review": label})
    turn.store_message(message)
    await turn.show_message(message)
    await turn.app.turns.send_to_agent(turn, message)


@hookimpl
def session_tools(thread: Thread) -> list[Tool]:
    # Always offered, but deferred: adding it for one turn would restart the agent twice.
    return [SUBMIT_REVIEW_TOOL]


@hookimpl
def tool_decision(app: App, turn: Turn, call: ToolCall) -> Verdict | None:
    if (
        call.kind == "edit"
        and turn.root_id in app.threads.get_root(turn.thread).stash[_ReviewTurnIds]
    ):
        return Verdict("refuse", "A review changes no file. Report what you would change.")
    return None


@hookimpl
async def turn_completing(app: App, turn: Turn) -> None:
    """Exit review mode for every turn status, or clients would stay in it."""
    if turn.id not in turn.thread.stash[_ReviewTurnIds]:
        return
    report = turn.stash[ReviewReport]
    answer = turn.last_agent_message if turn.status == "completed" else None
    review = report.text or (answer["text"] if answer else NO_RESPONSE_MESSAGE)
    await turn.complete_item({"type": "exitedReviewMode", "id": uuid7(), "review": review})
    if report.text:
        await turn.complete_item(create_agent_message(review, "final_answer"))
