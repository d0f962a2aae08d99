"""Describes what breaks when a plugin is disabled."""

from claude_codex.core.api import App, Plugin

NEEDED_BY_CLIENTS = {
    "app_compat": "the Codex App depends on its workarounds",
    "config": "clients cannot start without `config/read` and `model/list`",
    "host": "clients cannot start without `account/read`",
    "inputs": "the images and files that clients attach would not reach the model",
    "workspace": "clients need it for files, terminals and diffs",
}


def get_consequence(app: App, plugin: Plugin) -> str | None:
    """Return why disabling ``plugin`` needs ``--force``, or None if it does not."""
    if not plugin.enabled:
        return None
    enabled = [other for other in app.plugins.installed if other.module]
    if dependents := [p.name for p in enabled if plugin.name in getattr(p.module, "REQUIRES", ())]:
        return f"it is required by {', '.join(dependents)}"
    if plugin.kind == "default" and getattr(plugin.module, "GUARDS", False):
        return "it enforces restrictions in your settings"
    return NEEDED_BY_CLIENTS.get(plugin.name)
