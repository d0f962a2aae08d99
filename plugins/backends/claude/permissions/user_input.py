"""Forwards questions, plans and MCP elicitation forms to the user."""

from typing import TYPE_CHECKING

from claude_codex.core.api import Json, RpcError, Turn, copy_item, wire
from claude_codex.plugins.backends.claude.transcriber import Transcriber

if TYPE_CHECKING:
    from claude_codex.plugins.backends.claude.process.control_types import PermissionRequest


USER_INPUT_TOOLS = ("AskUserQuestion", "ExitPlanMode")
"""These arrive as ``can_use_tool`` requests, and no policy applies to them."""

PLAN_SHOWN_MESSAGE = (
    "The user now sees your plan and will answer in their next message. "
    "End your turn here, without repeating the plan."
)


async def handle_user_input_tool(transcriber: Transcriber, request: PermissionRequest) -> Json:
    """Respond to ``can_use_tool`` for one of `USER_INPUT_TOOLS`."""
    turn, arguments = transcriber.turn, request["input"]
    if request["tool_name"] == "AskUserQuestion":
        return await _ask_questions(turn, request["tool_use_id"], arguments)
    if not (plan := arguments.get("plan", "").strip()):
        return _build_denial(
            "The user saw no plan. Write it to the plan file, then call this tool again."
        )
    await transcriber.complete_text_item()
    await show_plan(turn, plan)
    # An allow would start the implementation. Clients ask the user, then switch modes.
    return _build_denial(PLAN_SHOWN_MESSAGE)


async def show_plan(turn: Turn, text: str) -> None:
    """Show `text` as the turn's single plan item, replacing an earlier revision."""
    # App rule: plan-implementation
    item: wire.PlanThreadItem = {"type": "plan", "id": f"{turn.id}-plan", "text": ""}
    if turn.get_item(item["id"]) is None:
        turn.start_item(item)
        turn.delta(item["id"], text)
    await turn.complete_item(copy_item(item, text=text))


async def handle_elicitation(transcriber: Transcriber, request: Json) -> Json:
    """Respond to ``elicitation``: an MCP server requests form input or a URL visit."""
    turn = transcriber.turn
    policy = turn.options.policy
    if policy.approval != "never" and not policy.asks_for("mcp_elicitations"):
        return {"action": "decline"}
    params = {"turnId": turn.id, "serverName": request["mcp_server_name"], "_meta": None}
    params["message"] = request["message"]
    if request.get("mode") == "url":
        params |= {"mode": "url", "url": request["url"], "elicitationId": request["elicitation_id"]}
    else:
        schema = request.get("requested_schema") or {}
        form = {"type": "object", "properties": schema.get("properties", {})}
        # Codex clients reject a schema with any further key, such as the usual `title`.
        params |= {"mode": "form", "requestedSchema": form | {"required": schema.get("required")}}
    try:
        method = "mcpServer/elicitation/request"
        reply = await turn.app.threads.ask_subscribers(
            turn.thread, method, params, "waitingOnUserInput"
        )
    except RpcError:
        return {"action": "decline"}
    if reply.get("action") == "accept":
        return {"action": "accept", "content": reply.get("content") or {}}
    return {"action": "decline" if reply.get("action") == "decline" else "cancel"}


async def _ask_questions(turn: Turn, call_id: str, arguments: Json) -> Json:
    questions = {f"q{number}": q for number, q in enumerate(arguments["questions"], 1)}
    params = {
        "turnId": turn.id,
        "itemId": call_id,
        "questions": [_build_question(id, question) for id, question in questions.items()],
        "isBlocking": True,
        "autoResolutionMs": None,
    }
    try:
        method = "item/tool/requestUserInput"
        reply = await turn.app.threads.ask_subscribers(
            turn.thread, method, params, "waitingOnUserInput"
        )
    except RpcError:
        return _build_denial("This client cannot show questions. Ask in your reply instead.")
    responses = reply.get("answers") or {}
    answers_by_question = {
        q["question"]: _join_answers(responses.get(id) or {}) for id, q in questions.items()
    }
    answers = {question: answer for question, answer in answers_by_question.items() if answer}
    if not answers:
        return _build_denial("The user skipped the questions.")
    return {"behavior": "allow", "updatedInput": arguments | {"answers": answers}}


def _join_answers(response: Json) -> str:
    """Join the selected option and the free text, without the labels that the TUI adds."""
    parts = [part.removeprefix("user_note: ") for part in response.get("answers") or () if part]
    return ", ".join([part for part in parts if part != "None of the above"] or parts)


def _build_question(id: str, question: Json) -> wire.ToolRequestUserInputQuestion:
    # Clients allow one selection, plus free text in which the user can list more.
    multi_select_hint = (
        " (Several may apply: type any others.)" if question.get("multiSelect") else ""
    )
    return {
        "id": id,
        "header": question.get("header", ""),
        "question": question["question"] + multi_select_hint,
        "isOther": True,
        "isSecret": False,
        "options": [
            {"label": option["label"], "description": option.get("description", "")}
            for option in question.get("options", ())
        ]
        or None,
    }


def _build_denial(message: str) -> Json:
    return {"behavior": "deny", "message": message}
