from tests.plugins.mcp_servers.conftest import *  # noqa: F403
