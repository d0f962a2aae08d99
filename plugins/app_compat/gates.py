"""The methods that the App's feature gates require. `baseline.json` has their versions."""


def _expand_methods(prefix: str, actions: str) -> tuple[str, ...]:
    return tuple(f"{prefix}/{action}" for action in actions.split())


# App rule: feature-gates
GATED_METHODS: dict[str, tuple[str, ...]] = {
    "appRead": ("app/read",),
    "appReadThreadId": ("app/read",),
    "audioInputs": ("model/list", "turn/start"),
    "bedrockAccessKeysLogin": ("account/login/start",),
    "cyberAccessProgram": ("turn/start",),
    "daybreakEnabled": ("thread/start", "thread/metadata/update"),
    "daybreakModelAccess": ("model/list",),
    "defaultPaginatedHistory": ("thread/turns/list", "thread/items/list"),
    "diagnostics": ("server/diagnostics",),
    "ephemeralForkCache": ("thread/fork",),
    "experimentalPredictionForkMode": ("thread/fork",),
    "gatewayOAuth": _expand_methods("account/gatewayOAuth", "read login cancel"),
    "hostedLoginSuccess": ("account/login/start",),
    "mcpEventStream": _expand_methods("mcpServer/event/stream", "start stop"),
    "mcpOauthLoginThreadId": ("mcpServer/oauth/login",),
    "mcpResourceReadOriginCallId": ("mcpServer/resource/read",),
    "mcpResourceReadTarget": ("mcpServer/resource/read",),
    "mcpServerCapabilities": ("mcpServerStatus/list",),
    "mcpServerStatusByName": ("mcpServerStatus/list",),
    "mcpStructuredErrors": ("mcpServer/tool/call",),
    "pluginOnboarding": ("plugin/read",),
    "projects": _expand_methods("project", "list read create import update delete move"),
    "providerModelFallback": ("thread/start",),
    "rolloutCompression": ("rollout/compress",),
    "searchMcpClient": ("config/read", "account/read", "configRequirements/read"),
    "serviceTierForTurn": ("turn/start",),
    "threadAttachmentOwners": ("thread/attachmentOwner/list",),
    "threadAttachments": _expand_methods("thread/attachment", "add list remove"),
    "threadForkBeforeTurn": ("thread/fork",),
    "threadItemAnchors": ("thread/items/list",),
    "threadPluginSelection": ("thread/settings/update", "turn/start"),
    "threadQueue": _expand_methods("thread/queue", "add list update delete reorder start"),
    "threadRealtimeExistingCall": ("thread/realtime/start",),
    "threadRevert": ("thread/revert",),
    "threadTimeline": ("thread/timeline/list",),
    "turnApprovalsReviewer": ("turn/settings/update",),
    "turnLineage": ("turn/start",),
    "turnToolOutput": ("turn/start",),
    "turnTrigger": ("turn/start",),
    # No request is known for these. Most enable a key in the config that the App sends.
    **dict.fromkeys(
        """applyPatchPreserveLineEndings asyncCompaction compactionImageBudget
        deferredToolWorldState guardianV2DecisionsComparison guardianV2StructuredConfig
        incrementalTools instantInterrupt mcpApplicationNetworkPolicy mcpOauthRefreshCoordination
        mcpToolCallAppContext mcpToolExposure misalignmentReview misalignmentReviewTarget
        multiAgentWaitToolConfig outputTokenReplay pluginMcpConfigOverrides preserveForkPrefix
        reasoningEffortUpdates recommendedPlugins tokenBudgetHistoryNotes""".split(),  # noqa: SIM905
        (),
    ),
}
"""The requests that a gate is known, or by its name appears, to add or change."""
