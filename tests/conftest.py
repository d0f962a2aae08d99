import gc
import os
import shutil
import signal
import sys
from importlib.metadata import entry_points

import hypothesis
import pytest

from benchmark import subject
from claude_codex.core.hooks import loader
from scripts import npm_packages

# A suite that runs in the background ignores SIGINT, which every terminal would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
hypothesis.settings.load_profile("ci")  # Seeded, and without load-sensitive health checks.


def pytest_collection_finish():
    """Exclude the collected tests and the imported modules from garbage collections."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def cache_entry_points():
    """Scan the installed packages once, unless a test has changed `sys.path` to add one."""
    original_path, cached_entries = list(sys.path), entry_points()

    def get_entry_points():
        return cached_entries if sys.path == original_path else entry_points()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loader, "entry_points", get_entry_points)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Fail skipped tests in CI. Locally, a test may be skipped for a missing program."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def npm_install():
    """Return a function that installs an npm package once, into the user's cache.

    The function returns the directory that contains `node_modules`.
    """
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    return npm_packages.install_package


@pytest.fixture(scope="session")
def newest_codex(npm_install):
    """The executable of the newest Codex. It comes from npm, because PyPI's releases are older."""
    return npm_packages.install_codex(npm_packages.NEWEST_CODEX_VERSION)


@pytest.fixture(scope="session")
def oldest_codex(npm_install):
    """The executable of the Codex whose protocol the App's baseline uses."""
    return npm_packages.install_codex(npm_packages.OLDEST_CODEX_VERSION)


@pytest.fixture
def opt_in_env(scratch):
    """The environment variables that enable every opt-in plugin."""
    return subject.build_opt_in_env(scratch)
