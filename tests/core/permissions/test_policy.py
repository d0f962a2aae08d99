"""Backend-independent policy tests: invalid verdicts, invalid decisions and invariants."""

import itertools

import pytest

from claude_codex.core.api import Policy, ToolCall, Verdict, WritablePaths, hookimpl
from claude_codex.core.permissions.policy import evaluate_policy

pytestmark = pytest.mark.anyio

AREA = WritablePaths(("/work",), ("/work/home",))
APPROVALS = ("untrusted", "on-request", "on-failure", "never")
SANDBOXES = ("readOnly", "workspaceWrite", "externalSandbox", "dangerFullAccess")
POLICIES = [
    Policy(approval, {"type": sandbox}, plan=plan)
    for approval, sandbox, plan in itertools.product(APPROVALS, SANDBOXES, (False, True))
]


def make_call(kind, **fields):
    return ToolCall("id", "Tool", {}, kind, **fields)


@pytest.mark.parametrize("kind", ["edit", "command", "network", "external"])
def test_plan_mode_and_read_only_never_allow_unsandboxed_calls(kind):
    for policy in (policy for policy in POLICIES if policy.ignores_allow_rules):
        verdict = evaluate_policy(policy, make_call(kind, paths=("/work/a",)), WritablePaths())

        assert verdict.outcome == ("ask" if policy.may_ask and not policy.plan else "refuse")
        assert not verdict.allow_rule_overrides


@pytest.mark.parametrize(
    ("path", "outcome"),
    [
        ("/work/a", "run"),
        ("/work/.github/a", "run"),
        ("/workshop/a", "refuse"),
        ("/work/home/a", "refuse"),
        ("/work/deep/.GIT/config", "refuse"),
    ],
)
def test_never_policy_allows_edits_only_in_writable_area(path, outcome):
    assert (
        evaluate_policy(Policy("never"), make_call("edit", paths=(path,)), AREA).outcome == outcome
    )


@pytest.mark.parametrize("topic", ["sandbox_approval", "rules", "mcp_elicitations"])
def test_each_granular_flag_enables_only_its_approval(topic):
    calls = {
        "sandbox_approval": make_call("command"),
        "rules": make_call("read", flag="rule"),
        "mcp_elicitations": make_call("external", mcp=("s", "t")),
    }
    policy = Policy({"granular": {name: name == topic for name in calls}})

    outcomes = {
        name: evaluate_policy(policy, tool_call, AREA).outcome for name, tool_call in calls.items()
    }

    assert outcomes == dict.fromkeys(calls, "refuse") | {topic: "ask"}


@pytest.mark.parametrize("answer", [True, "run", Verdict("allow"), Verdict("refuse", "No.", True)])
async def test_invalid_plugin_verdict_declines_call(server, answer):
    class Plugin:
        @hookimpl
        def tool_decision(self):
            return answer

    client = await server.start(Plugin(), MOCK=1)
    thread = await client.start_thread(approvalPolicy="never", sandbox="danger-full-access")

    turn = await client.run(thread, "mock: approval")

    assert turn.items("commandExecution")[0]["status"] == "declined"


@pytest.mark.parametrize("decision", ["yes", None, ["accept"], {"accept": True}])
async def test_malformed_decision_declines_call(client, decision):
    client.decide(decision)

    turn = await client.run(await client.start_thread(), "mock: approval")

    assert turn.items("commandExecution")[0]["status"] == "declined"


async def test_session_approval_does_not_apply_in_read_only_sandbox(client):
    client.decide("acceptForSession")
    thread = await client.start_thread()
    approval_method = "item/commandExecution/requestApproval"

    turns = [await client.run(thread, "mock: approval") for _ in range(2)]
    turns.append(await client.run(thread, "mock: approval", sandboxPolicy={"type": "readOnly"}))

    assert [len(turn.params(approval_method)) for turn in turns] == [1, 0, 1]
