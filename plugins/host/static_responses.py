"""Fallback handlers with constant responses. Other plugins may override them."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

from claude_codex.core.api import INTERNAL_ERROR, MODEL_PROVIDER, Json, Method, Request, RpcError

_NO_VERIFICATION_MESSAGE = "User verification is not available in this build or account."
_EMPTY_PAGE: Json = {"data": [], "nextCursor": None}
_NO_MARKETPLACES: Json = {"marketplaces": [], "marketplaceLoadErrors": []}

STATIC_RESULTS: dict[str, Json] = {
    # App rule: bedrock-account. For any other account type, the App hides non-OpenAI models.
    "account/read": {"account": {"type": "amazonBedrock"}, "requiresOpenaiAuth": False},
    # App rule: bedrock-auth-status
    "getAuthStatus": {
        "authMethod": "amazonBedrock",
        "authToken": None,
        "requiresOpenaiAuth": False,
    },
    # App rule: bedrock-govcloud
    "account/bedrock/checkGovCloudRequirements": {"isGovCloud": False, "shouldWarn": False},
    "account/bedrock/discover": {"profiles": [], "environmentCredentials": []},
    "account/gatewayOAuth/cancel": {},
    "account/gatewayOAuth/read": {
        "providerId": "",
        "providerName": "",
        "required": False,
        "status": None,
        "error": None,
    },
    "account/login/cancel": {"status": "notFound"},
    "account/organizationMessages/dismiss": {},  # No message is ever listed.
    "account/workspaceMessages/read": {"featureEnabled": False, "messages": []},
    "accountSession/list": {"activeSessionId": None, "sessions": []},
    "app/installed": {"apps": []},
    "app/list": _EMPTY_PAGE,
    "externalAgentConfig/detect": {"items": [], "connectors": []},
    "externalAgentConfig/import/readHistories": {"data": [], "connectors": []},
    "marketplace/upgrade": {"selectedMarketplaces": [], "upgradedRoots": [], "errors": []},
    "memory/status": {"v2ConsolidatedThreads": 0, "v2Ready": False},
    "modelProvider/list": {
        "data": [],
        "defaultProviderId": MODEL_PROVIDER,
        "canChangeDefault": False,
    },
    "plugin/installed": _NO_MARKETPLACES,
    "plugin/list": _NO_MARKETPLACES | {"featuredPluginIds": []},
    "plugin/reconcile": {
        "changedPlugins": [],
        "failedRemotePluginIds": [],
        "failedMaterializationRemotePluginIds": [],
    },
    "plugin/search": _EMPTY_PAGE,
    "plugin/share/list": {"data": []},
    "remoteControl/client/list": _EMPTY_PAGE,
    "remoteControl/pairing/status": {"claimed": False},
    "rollout/compress": {},
    "thread/memory/read": {"summary": None},
    "thread/realtime/list": _EMPTY_PAGE
    | {"coverage": "unsupported", "projectedThroughItemIndex": 0, "snapshotEnd": 0},
    "thread/realtime/listVoices": {
        "voices": {"v1": [], "v2": [], "defaultV1": "cove", "defaultV2": "marin"}
    },
    "thread/realtime/stop": {},
    "thread/sample/cancel": {},
    "userVerification/cancel": {},
    "userVerification/status": {
        "credentialId": None,
        "unavailableReason": "providerUnavailable",
        "unavailableMessage": _NO_VERIFICATION_MESSAGE,
    },
    "windowsSandbox/readiness": {"status": "notConfigured"},
}

UNAVAILABLE_METHODS = {
    "Claude Code has its own sign-in: run `claude` on this host and use /login or /logout": (
        "account/bedrock/setup",
        "account/gatewayOAuth/login",
        "account/gcp/setup",
        "account/login/start",
        "account/logout",
        "accountSession/add",
        "accountSession/switch",
    ),
    "it needs a ChatGPT account": (
        "account/rateLimitResetCredit/consume",
        "account/securitySetup/read",
        "account/sendAddCreditsNudgeEmail",
    ),
    "Claude Code takes its provider from its own settings": (
        "modelProvider/config/write",
        "modelProvider/default/set",
    ),
    "Claude Code has no voice mode": (
        "account/voiceSettings/read",
        "account/voiceSettings/write",
        "thread/realtime/appendAudio",
        "thread/realtime/appendSpeech",
        "thread/realtime/appendText",
        "thread/realtime/start",
    ),
    "Claude Code has plugins of its own: manage them with `claude plugin`": (
        "marketplace/add",
        "marketplace/remove",
        "plugin/read",
        "plugin/share/checkout",
        "plugin/share/delete",
        "plugin/share/save",
        "plugin/share/updateTargets",
        "plugin/skill/read",
    ),
    "Claude Code already uses its own setup": (
        "externalAgentConfig/import",
        "externalAgentConfig/import/recordHistory",
    ),
    "remote control goes through OpenAI's servers; connect over SSH instead": (
        "remoteControl/client/revoke",
        "remoteControl/enable",
        "remoteControl/pairing/start",
    ),
    "threads run on this host alone": ("environment/add", "thread/environment/attach"),
    "it would send a Claude thread to OpenAI": ("feedback/upload",),
    "there is no Codex log to report; `claude-codex doctor` checks this host": ("feedback/save",),
    "Claude Code's memory is shared with its terminal sessions: edit it with /memory": (
        "memory/reset",
    ),
    "set CLAUDE_CODEX_MEMORIES=1 to switch memories for a thread": ("thread/memoryMode/set",),
    "Claude Code reviews its own calls; ask Claude to try the action again": (
        "thread/approveGuardianDeniedAction",
        "thread/guardianReview",
    ),
    "Claude Code answers only in turns; ask in a side chat": ("thread/sample",),
    "Claude Code's command time-outs cannot be paused": (
        "thread/decrement_elicitation",
        "thread/increment_elicitation",
    ),
    "this host does not run Windows": ("windowsSandbox/setupStart",),
}


@dataclass(frozen=True)
class StaticResultHandler:
    result: Json

    async def __call__(self, request: Request, params: Json) -> Json:
        return copy.deepcopy(self.result)  # Other plugins may mutate the result.


@dataclass(frozen=True)
class UnavailableHandler:
    reason: str

    async def __call__(self, request: Request, params: Json) -> Json:
        raise RpcError(f"{request.method} is not available: {self.reason}")


class NoVerificationHandler(UnavailableHandler):
    """Raises the error that makes the App hide passkeys."""

    async def __call__(self, request: Request, params: Json) -> Json:
        data = {"type": "unavailable", "reason": "providerUnavailable"}
        raise RpcError(_NO_VERIFICATION_MESSAGE, INTERNAL_ERROR, data)


def iter_methods() -> Iterator[Method]:
    for name, result in STATIC_RESULTS.items():
        yield Method(name, StaticResultHandler(result), fallback=True)
    for reason, names in UNAVAILABLE_METHODS.items():
        yield from (Method(name, UnavailableHandler(reason), fallback=True) for name in names)
    for action in ("enroll", "delete", "verify"):
        handler = NoVerificationHandler("this host has no passkey provider")
        yield Method(f"userVerification/{action}", handler, fallback=True)
