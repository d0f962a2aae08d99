"""The `check-app-upgrade` command."""
