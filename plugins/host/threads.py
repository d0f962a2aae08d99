"""Small thread requests that only older or newer clients than Codex 0.163 send."""

from datetime import UTC, datetime
from typing import NotRequired, TypedDict

from claude_codex.core.api import (
    MODEL_PROVIDER,
    Json,
    Methods,
    Request,
    RpcError,
    ThreadQuery,
    hookimpl,
    wire,
)

methods = Methods(fallback=True)


class SummaryParams(TypedDict):
    conversationId: NotRequired[str]


@methods.add("getConversationSummary", SummaryParams)
async def get_summary(request: Request, params: SummaryParams) -> Json:
    if "conversationId" not in params:
        raise RpcError("threads here have no rollout file: ask by `conversationId`")
    not_found_template = "no rollout found for conversation id {}"
    thread = await request.app.threads.get(params["conversationId"], not_found_template)
    git = thread.git_info
    return {
        "summary": {
            "conversationId": thread.id,
            "path": "",
            "preview": thread.preview,
            "timestamp": _format_iso_time(thread.created_at),
            "updatedAt": _format_iso_time(thread.updated_at),
            "modelProvider": MODEL_PROVIDER,
            "cwd": thread.cwd,
            "cliVersion": request.app.env.core.compat_version,
            "source": thread.source,
            "gitInfo": git
            and {
                "sha": git.get("sha"),
                "branch": git.get("branch"),
                "origin_url": git.get("originUrl"),
            },
        }
    }


@methods.add("thread/metadata/list")
async def list_metadata(request: Request, params: wire.ThreadMetadataListParams) -> Json:
    """Report all metadata as unavailable, so that the client reads the turns' items instead."""
    thread = await request.app.threads.get(params["threadId"], "thread not loaded: {}")
    if turn_id := params.get("turnId"):
        return {"data": [], "nextCursor": None, "unavailableTurnIds": [turn_id]}
    page_params = {"cursor": params.get("cursor"), "limit": 128, "itemsView": "notLoaded"}
    page = await request.app.history.read_turns_page(thread, page_params)
    turn_ids = [turn["id"] for turn in page["data"]]
    return {"data": [], "nextCursor": page["nextCursor"], "unavailableTurnIds": turn_ids}


@methods.add("thread/prepareApprovedPlan")
async def prepare_plan(request: Request, params: wire.ThreadPrepareApprovedPlanParams) -> Json:
    request.app.threads.get_loaded(params["threadId"])
    if not params["markdown"].strip():
        raise RpcError("the plan must not be empty")
    return {"prompt": f"Implement this plan, which I have approved.\n\n{params['markdown']}"}


@hookimpl
def thread_query(params: Json, query: ThreadQuery) -> None:
    # No thread is attached, since `attachToSource` is refused.
    if params.get("attachedToThreadId"):
        query.where("FALSE")


def _format_iso_time(milliseconds: int) -> str:
    timestamp = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return timestamp.isoformat(timespec="milliseconds").replace("+00:00", "Z")
