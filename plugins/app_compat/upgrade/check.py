"""Loads the inputs of the check, prints the report, and updates the baseline."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path

from claude_codex.core import api
from claude_codex.core.api import App, SetupError
from claude_codex.plugins.app_compat import builds
from claude_codex.plugins.app_compat.upgrade import protocol
from claude_codex.plugins.app_compat.upgrade.bundle import Bundle
from claude_codex.plugins.app_compat.upgrade.protocol import Protocol
from claude_codex.plugins.app_compat.upgrade.report import Report, ServerCapabilities
from claude_codex.plugins.app_compat.upgrade.snapshot import Snapshot


def run_check(app: App, args: Namespace) -> int:
    if args.write_baseline and args.bundle_only:
        raise SetupError("--write-baseline needs the App's protocol: drop --bundle-only")
    old = baseline = Snapshot.load(args.baseline)
    bundle = Bundle.read(args.app)
    if args.bundle_only:
        new = Snapshot.from_bundle(bundle, baseline.protocol)
    elif args.protocol_source:
        new = Snapshot.from_bundle(bundle, protocol.read_from_checkout(args.protocol_source))
    else:
        new = Snapshot.from_bundle(
            bundle, _read_protocol(app, args.codex or bundle.find_codex(), args.app)
        )
    if args.old:
        old_bundle = Bundle.read(args.old)
        runs_codex = not (args.bundle_only or args.protocol_source)
        old_protocol = (
            _read_protocol(app, old_bundle.find_codex(), args.old)
            if runs_codex
            else baseline.protocol
        )
        old = Snapshot.from_bundle(old_bundle, old_protocol)

    server = ServerCapabilities(
        app.env.core.compat_version, app.rpc.methods, find_sent_methods(baseline.protocol)
    )
    report = Report(new, old, server, args.bundle_only)
    print("\n".join(report.lines))
    if args.write_baseline:
        return _write_baseline(report, args.baseline)
    return 1 if report.problems else 0


def _read_protocol(app: App, codex: Path | None, bundle: Path) -> Protocol:
    if codex is None:
        raise SetupError(
            f"found no codex in {bundle}. Use --protocol-source or --bundle-only, "
            "or name the one of --app with --codex"
        )
    return protocol.read_from_executable(codex, app.env.variables.get("PATH", os.defpath))


def find_sent_methods(codex_protocol: Protocol) -> set[str]:
    """Return the server methods found in the source code. A manual list would go stale."""
    core, plugins = Path(api.__file__).parent, Path(__file__).parents[2]
    sources = [p for p in core.rglob("*.py") if p.parent.name not in ("protocol", "testing")]
    text = "".join(path.read_text("utf-8") for path in [*sources, *plugins.rglob("*.py")])
    server_methods = {
        *codex_protocol.methods["server requests"],
        *codex_protocol.methods["server notifications"],
    }
    return server_methods.intersection(re.findall(r'"([\w/]+)(?=")', text))


def _write_baseline(report: Report, path: Path) -> int:
    if report.problems:
        reason = "fix the problems first"
    elif report.new.version not in builds.KNOWN_BUILDS:
        reason = (
            f"check the rules, then add {report.new.version} to KNOWN_BUILDS in {builds.__file__}"
        )
    else:
        report.new.save(path)
        print(f"\nWrote {path}")
        return 0
    print(f"claude-codex: the baseline was not written: {reason}", file=sys.stderr)
    return 1
