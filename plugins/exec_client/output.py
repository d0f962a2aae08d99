"""The interface of the two output formats."""

import re
from abc import ABC, abstractmethod

from claude_codex.plugins.exec_client.rpc import Json

WARNING_METHODS = ("warning", "configWarning", "deprecationNotice")


class Output(ABC):
    @abstractmethod
    def print_thread(self, response: Json, prompt: str) -> None:
        """Report the `response` of `thread/start`, `thread/resume` or `thread/fork`."""

    @abstractmethod
    def print_notification(self, method: str, params: Json) -> None: ...

    @abstractmethod
    def print_result(self, final_message: str | None) -> None:
        """Called last. `final_message` is None unless the turn completed with one."""


def format_problem(problem: Json) -> str:
    """Return the text of an error or of a warning's params, with its details."""
    text = problem.get("message") or problem["summary"]
    details = problem.get("additionalDetails") or problem.get("details")
    return f"{text} ({details})" if details else str(text)


def to_snake_case(name: str) -> str:
    return re.sub("[A-Z]", r"_\g<0>", name).lower()
