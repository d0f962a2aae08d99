"""Reads one inline image of a stored user message."""

from claude_codex.core.api import (
    Json,
    Methods,
    Request,
    RpcError,
    get_persistent_thread,
    wire,
)

methods = Methods(fallback=True)

ATTACHMENT_TYPES = ("image", "localImage")


@methods.add("thread/images/read")
async def read_image(request: Request, params: wire.ThreadImageReadParams) -> Json:
    records = await request.app.history.list_item_records(
        await get_persistent_thread(request),
        turn_id=params["turnId"],
        item_id=params["itemId"],
        types=["userMessage"],
    )
    if records and (
        url := get_image_url(records[0].item, params["index"], params.get("sourceKey"))
    ):
        return {"url": url}
    raise RpcError("image is unavailable")


def get_image_url(message: Json, index: int, source_key: str | None) -> str | None:
    """Return the data URL at ``index`` of the message's content, if there is one.

    A ``source_key`` must be the message's ``clientId`` and the image's index among its images.
    """
    content = message["content"]
    if not 0 <= index < len(content) or content[index]["type"] != "image":
        return None
    image_index = sum(part["type"] in ATTACHMENT_TYPES for part in content[:index])
    client_id = message.get("clientId")
    if source_key is not None and (not client_id or source_key != f"{client_id}:{image_index}"):
        return None
    url: str = content[index].get("url", "")
    return url if url.startswith("data:") else None
