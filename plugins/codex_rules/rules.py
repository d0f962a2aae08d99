"""Codex's command and network rules, and how they match."""

import itertools
import os
import re
import shlex
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

Decision = Literal["allow", "prompt", "prompt-user", "forbidden"]
DECISIONS: tuple[Decision, ...] = ("allow", "prompt", "prompt-user", "forbidden")
"""From least to most restrictive."""
MAX_ALLOW_PREFIX_COUNT = 256
"""The limit on the combinations of one allow rule's alternatives. The rest need approval."""
type Argv = Sequence[str]


def _fold_case(token: str) -> str:
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", token).casefold())


class PrefixRule(NamedTuple):
    pattern: tuple[tuple[str, ...], ...]
    """The alternatives for each leading argument."""
    decision: Decision
    justification: str | None = None
    canonical_matching: bool = False
    """Ignore case and Unicode normalization."""

    @property
    def subject(self) -> str:
        return " ".join("|".join(alternatives) for alternatives in self.pattern)

    def matches_prefix(self, argv: Argv) -> bool:
        normalize = _fold_case if self.canonical_matching else str
        return len(argv) >= len(self.pattern) and all(
            normalize(argument) in map(normalize, alternatives)
            for argument, alternatives in zip(argv, self.pattern, strict=False)
        )


class NetworkRule(NamedTuple):
    subject: str
    """The host, in lower case and without a port."""
    decision: Decision
    justification: str | None = None


@dataclass(frozen=True)
class RuleSet:
    prefix_rules: tuple[PrefixRule, ...] = ()
    network_rules: tuple[NetworkRule, ...] = ()
    host_executables: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a program name, the only absolute paths that its rules also cover."""

    @classmethod
    def merge(cls, rule_sets: Sequence[RuleSet]) -> RuleSet:
        return cls(
            tuple(rule for each in rule_sets for rule in each.prefix_rules),
            tuple(rule for each in rule_sets for rule in each.network_rules),
        )

    @cached_property
    def _restrictions_by_program(self) -> dict[str, list[PrefixRule]]:
        """The rules other than ``allow``, by case-folded program."""
        index: dict[str, list[PrefixRule]] = {}
        for rule in self.prefix_rules:
            if rule.decision != "allow":
                for program in rule.pattern[0]:
                    index.setdefault(_fold_case(program), []).append(rule)
        return index

    @cached_property
    def is_restrictive(self) -> bool:
        network_decisions = {rule.decision for rule in self.network_rules}
        return bool(self._restrictions_by_program or network_decisions - {"allow"})

    @cached_property
    def claude_allow_rules(self) -> list[str]:
        """The allow rules in Claude Code's syntax, except any that it would read as a pattern."""
        prefixes = (
            shlex.join(argv)
            for rule in self.prefix_rules
            if rule.decision == "allow"
            for argv in itertools.islice(itertools.product(*rule.pattern), MAX_ALLOW_PREFIX_COUNT)
        )
        return [f"Bash({prefix} *)" for prefix in prefixes if not re.search(r"[*()\\\n]", prefix)]

    @cached_property
    def claude_deny_rules(self) -> list[str]:
        """The forbidden hosts in Claude Code's syntax, which its sandbox also applies."""
        hosts = (rule.subject for rule in self.network_rules if rule.decision == "forbidden")
        return [f"WebFetch(domain:{f'[{host}]' if ':' in host else host})" for host in hosts]

    def match_command(self, argv: Argv) -> list[PrefixRule]:
        """The matching rules, as ``codex execpolicy check --resolve-host-executables`` has them."""
        matches = [rule for rule in self.prefix_rules if rule.matches_prefix(argv)]
        program = argv[0] if argv else None
        if matches or not program or "/" not in program:
            return matches
        name = os.path.basename(program)
        if program not in self.host_executables.get(name, (program,)):
            return []
        return [rule for rule in self.prefix_rules if rule.matches_prefix([name, *argv[1:]])]

    def match_restrictions(self, argv: Argv) -> list[PrefixRule]:
        """The matching rules other than ``allow``. No path to a program evades them."""
        return [
            rule
            for program in dict.fromkeys([argv[0], os.path.basename(argv[0])])
            for rule in self._restrictions_by_program.get(_fold_case(program), ())
            if rule.matches_prefix([program, *argv[1:]])
        ]

    def match_host(self, host: str) -> list[NetworkRule]:
        return [rule for rule in self.network_rules if rule.subject == host.rstrip(".").lower()]


def select_strictest[R: PrefixRule | NetworkRule](rules: Iterable[R]) -> R | None:
    return max(rules, key=lambda rule: DECISIONS.index(rule.decision), default=None)
