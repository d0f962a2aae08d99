"""Compares two App builds, and the newer one with the methods of this server."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from semver import Version

from claude_codex.core.api import DESKTOP_APP_NAME, SetupError
from claude_codex.plugins.app_compat import builds, registry
from claude_codex.plugins.app_compat.gates import GATED_METHODS
from claude_codex.plugins.app_compat.upgrade.snapshot import Snapshot


@dataclass(frozen=True)
class ServerCapabilities:
    version: str
    handled_methods: Collection[str]
    sent_methods: Collection[str]

    def meets_version(self, version: str) -> bool:
        try:
            return Version.parse(self.version) >= Version.parse(version)
        except ValueError as error:
            raise SetupError(f"cannot compare versions: {error}") from None

    def list_unhandled(self, requests: Iterable[str]) -> list[str]:
        return sorted(name for name in requests if name not in self.handled_methods)


@dataclass
class Report:
    new: Snapshot
    old: Snapshot
    server: ServerCapabilities
    bundle_only: bool
    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.lines += [
            f"Codex App {self.new.version}, against {self.old.version}.",
            f"About the latter: {self.old.source}",
            f"claude-codex reports Codex {self.server.version}.",
        ]
        if not self.bundle_only:
            self._compare_protocols()
        self._compare_referenced_methods()
        self._compare_gates()
        self._compare_client_names()
        checklist = (f"[ ] {rule.id}: {rule.check}" for rule in registry.load_rules())
        self._add_section("App rules, to check with the App connected", checklist)
        if self.new.version not in builds.KNOWN_BUILDS:
            self.notes.append(f"build {self.new.version} is not listed, so the App gets a warning")
        self._add_section("Notes", self.notes or ["none"])
        self._add_section("Problems", self.problems or ["none"])

    def _add_section(self, title: str, lines: Iterable[str]) -> None:
        self.lines += ["", title, *(f"  {line}" for line in lines)]

    def _compare_protocols(self) -> None:
        new, old = self.new.protocol, self.old.protocol
        lines = []
        for kind, names in new.methods.items():
            lines += [f"{len(names)} {kind}", *_format_changes(names, old.methods[kind])]
        lines += [
            f"answered with -32601: {name}" for name in self.server.list_unhandled(new.requests)
        ]
        self._add_section(f"Protocol of Codex {new.version}, against {old.version}", lines)
        protocol_methods = {name for names in new.methods.values() for name in names}
        self.problems += [
            f"claude-codex sends {name}, which the protocol no longer has"
            for name in sorted(set(self.server.sent_methods) - protocol_methods)
        ]

    def _compare_referenced_methods(self) -> None:
        new_requests, old_requests = self.new.named_requests or [], self.old.named_requests
        lines = [
            f"{len(new_requests)} client requests",
            *_format_changes(new_requests, old_requests or new_requests),
        ]
        lines += [f"outside the protocol: {name}" for name in self.new.other_methods]
        self._add_section("Methods that the App names", lines)
        self.problems += [
            f"the App names {name}, which is answered with -32601"
            for name in self.server.list_unhandled(new_requests)
        ]
        for name in self.server.list_unhandled(self.new.other_methods):
            if any(fnmatchcase(name, pattern) for pattern in self.old.other_methods):
                continue
            if self.bundle_only:
                self.problems.append(f"the App newly names {name}, which may be a new request")
            else:
                self.notes.append(f"the App newly names {name}, which its protocol does not have")

    def _compare_gates(self) -> None:
        new, old, server = self.new, self.old, self.server
        lines = [
            f"minimum version: {new.minimum}{_format_previous_version(new.minimum, old.minimum)}"
        ]
        for gate, version in new.gates.items():
            enabled = server.meets_version(version)
            lines.append(f"{'on ' if enabled else 'off'} {gate} {version}")
            lines[-1] += _format_previous_version(version, old.gates.get(gate))
            if enabled:
                self._check_gated_methods(gate)
            elif gate == "threadQueue":
                self.notes.append("threadQueue is off: queued messages stay in the App's window")
        lines += [f"removed: {gate}" for gate in old.gates if gate not in new.gates]
        self._add_section("Feature gates", lines)
        if not new.gates:
            self.problems.append("found no gate table in the App's scripts")
        if new.minimum is None:
            self.problems.append("found no minimum app-server version in the App's scripts")
        elif not server.meets_version(new.minimum):
            self.problems.append(f"the App refuses a server below {new.minimum}")

    def _check_gated_methods(self, gate: str) -> None:
        if gate not in GATED_METHODS:
            self.notes.append(f"the gate {gate} is on and unknown: add it to GATED_METHODS")
        self.problems += [
            f"the gate {gate} is on, but {name} is answered with -32601"
            for name in self.server.list_unhandled(GATED_METHODS.get(gate, ()))
        ]

    def _compare_client_names(self) -> None:
        names = self.new.client_names
        self._add_section(
            "clientInfo names", [*names, *_format_changes(names, self.old.client_names)]
        )
        if DESKTOP_APP_NAME not in names:
            self.problems.append(f"the App no longer calls itself {DESKTOP_APP_NAME}")


def _format_changes(new: list[str], old: list[str]) -> list[str]:
    added, removed = sorted({*new} - {*old}), sorted({*old} - {*new})
    return [f"  added: {name}" for name in added] + [f"  removed: {name}" for name in removed]


def _format_previous_version(new: str | None, old: str | None) -> str:
    return "" if new == old else f" (was {old})" if old else " (new)"
