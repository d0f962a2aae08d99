"""The faults that a run finds."""

from typing import Literal

FaultKind = Literal["missing", "duplicate", "unexpected", "hang", "leak", "memory", "error"]


class FaultLog(dict[tuple[FaultKind, str], None]):
    """An ordered set of (kind, description) pairs."""

    def add(self, kind: FaultKind, description: str) -> None:
        self[kind, description] = None

    def get_descriptions(self, kind: FaultKind) -> list[str]:
        return [description for fault_kind, description in self if fault_kind == kind]
