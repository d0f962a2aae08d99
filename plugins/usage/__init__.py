"""Shows Claude's usage limits, tokens and estimated cost: in clients, `/usage` and a command."""

from argparse import ArgumentParser, Namespace

from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Command,
    Json,
    Message,
    Methods,
    Request,
    SetupError,
    Thread,
    Turn,
    Work,
    dumps,
    hookimpl,
    wire,
)
from claude_codex.plugins.usage import limits, report, store
from claude_codex.plugins.usage.auto_resume import ResumeScheduler

methods = Methods()


class Settings(BaseSettings):
    continue_after_limit: bool = Field(
        False, description="Resume a turn or goal that a usage limit stopped, once it resets."
    )


@hookimpl
def migrations() -> list[str]:
    return store.MIGRATIONS


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add("account/rateLimits/read")
async def read_limits(request: Request, params: Json) -> Json:
    snapshot = limits.build_snapshot(await limits.load_limits(request.app))
    return {"rateLimits": snapshot, "rateLimitsByLimitId": {limits.LIMIT_ID: snapshot}}


@methods.add("account/usage/read")
async def read_usage(request: Request, params: Json) -> wire.GetAccountTokenUsageResponse:
    return await store.get_account_usage(request.app, request.params.get("threadId"))


@hookimpl(optionalhook=True)
def claude_started(thread: Thread, report: Json) -> None:
    thread.stash[store.Payer].name = store.get_payer_name(report.get("account", {}))
    # A new process never reports the previous one's calls.
    thread.stash[store.ProvisionalUsage].clear()


@hookimpl(optionalhook=True)
async def claude_frame(app: App, thread: Thread, frame: Json) -> None:
    if frame["type"] == "rate_limit_event":
        await limits.record_limits(app, thread, frame["rate_limit_info"])
    elif frame["type"] == "assistant":
        store.record_call(app, thread, frame)
    elif frame.get("status") == "requesting":
        thread.stash[store.ProvisionalUsage].request_count += 1
    elif frame["type"] == "result":
        store.record_result(app, thread, frame.get("model_usage_since_last_result") or {})
        if frame.get("api_error") == "usage_limit_reached" and _is_auto_resume_enabled(app):
            await app.service(ResumeScheduler).schedule_resume(thread)


@hookimpl(optionalhook=True)
def claude_cost_updated(app: App, thread: Thread, cost_usd: float) -> None:
    store.record_cost(app, thread, cost_usd)


def _is_auto_resume_enabled(app: App) -> bool:
    return app.env.of(Settings).continue_after_limit


@hookimpl
async def startup(app: App) -> None:
    if _is_auto_resume_enabled(app):
        await app.service(ResumeScheduler).restore_timers()


@hookimpl
async def turn_input(app: App, turn: Turn) -> None:
    if _is_auto_resume_enabled(app):  # A new message cancels the automatic resume.
        await app.service(ResumeScheduler).cancel_resume(turn.thread)


@hookimpl
async def thread_archived(app: App, thread: Thread) -> None:
    await app.service(ResumeScheduler).cancel_resume(thread)


@hookimpl(optionalhook=True)
def menu_commands() -> dict[str, str]:
    return {"usage": "Show Claude's limits, tokens and estimated cost"}


@hookimpl
def turn_work(message: Message) -> Work | None:
    return None if message.get_command_arguments("usage") is None else _reply_with_usage


async def _reply_with_usage(turn: Turn) -> None:
    usage_report = await report.build_report(turn.app, report.DEFAULT_DAYS, turn.thread.id)
    await turn.say(f"```text\n{report.format_report(usage_report)}\n```")


@hookimpl
def commands() -> list[Command]:
    return [
        Command(
            "usage", "show Claude's limits, tokens and estimated cost", _print_usage, _add_arguments
        )
    ]


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--days", type=int, default=report.DEFAULT_DAYS, help="how far back to go")
    parser.add_argument("--json", action="store_true", help="print JSON")


async def _print_usage(app: App, args: Namespace) -> int:
    if not 1 <= args.days <= report.MAX_DAYS:
        raise SetupError(f"--days must be from 1 to {report.MAX_DAYS}")
    async with app.open_storage():
        usage_report = await report.build_report(app, args.days)
    print(dumps(usage_report).decode() if args.json else report.format_report(usage_report))
    return 0
