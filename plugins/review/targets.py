"""Builds the label and the agent's instructions for a review target."""

from claude_codex.core.api import App, RpcError, Thread, run_git, wire, wrap_in_tag
from claude_codex.plugins.review.findings import SUBMIT_REVIEW_TOOL

INSTRUCTIONS_TEMPLATE = """\
The user has started a code review. For this turn you are the reviewer: change nothing.

{task}

Read the changes and enough of the code around them to be sure of each finding. Report a problem \
only if these changes bring it in, you can say when it occurs, and their author would want to fix \
it: wrong behaviour, lost data, a security hole, a real slowdown or a trap for maintainers. Leave \
out style, guesses and praise. No findings is a good result when it is true.

Give each finding the smallest range of lines that shows it, and a priority: 0 blocks a release, \
1 is urgent, 2 should be fixed, 3 is minor. Finish by calling the tool mcp__{server}__{name} once, \
with all of them and a verdict of one to three sentences. If you have no such tool, write them in \
your reply, each as `- [P1] Title — /absolute/path:first-last` with its explanation below."""


def build_instructions(task: str) -> str:
    return INSTRUCTIONS_TEMPLATE.format(
        task=task, server=SUBMIT_REVIEW_TOOL.server, name=SUBMIT_REVIEW_TOOL.name
    )


async def describe_target(app: App, thread: Thread, target: wire.ReviewTarget) -> tuple[str, str]:
    """Return the label of `target` and the agent's task, whose commands contain only hashes."""

    async def resolve_commit(description: str, *args: str) -> str:
        if output := await run_git(app.env.variables, thread.cwd, *args):
            return output.decode().strip()
        raise RpcError(f"cannot review: git finds no {description} in {thread.cwd}")

    if target["type"] == "baseBranch":
        branch = _require_non_blank("branch", target["branch"])
        description = f"commit that HEAD shares with '{branch}'"
        base = await resolve_commit(description, "merge-base", "--end-of-options", "HEAD", branch)
        return f"changes against '{branch}'", f"Review the changes that `git diff {base}` shows."
    if target["type"] == "commit":
        sha = _require_non_blank("sha", target["sha"])
        verify_args = ("rev-parse", "--verify", "--end-of-options", f"{sha}^{{commit}}")
        full_sha = await resolve_commit(f"commit '{sha}'", *verify_args)
        label = ": ".join(
            filter(None, [f"commit {full_sha[:7]}", (target.get("title") or "").strip()])
        )
        return label, f"Review the changes that `git show {full_sha}` shows."
    if target["type"] == "custom":
        text = _require_non_blank("instructions", target["instructions"])
        return text, f"The user says what to review:\n{wrap_in_tag('review_request', text)}"
    return "current changes", "Review all uncommitted changes: staged, unstaged and untracked."


def _require_non_blank(name: str, value: str) -> str:
    if not value.strip():
        raise RpcError(f"{name} must not be empty")
    return value.strip()
