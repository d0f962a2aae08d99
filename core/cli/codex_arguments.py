"""Reads a Codex command line far enough to route it. Real Codex validates it."""

TYPE_CHECKING = False  # The shim waits for this module's imports.
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

_LONG_NAMES = {
    "-a": "--ask-for-approval",
    "-C": "--cd",
    "-c": "--config",
    "-h": "--help",
    "-i": "--image",
    "-m": "--model",
    "-o": "--output-last-message",
    "-p": "--profile",
    "-s": "--sandbox",
}
_VALUE_OPTIONS = {
    *("--add-dir", "--ask-for-approval", "--base", "--cd", "--color", "--commit", "--config"),
    *("--disable", "--effort", "--enable", "--env", "--image", "--local-provider", "--message"),
    *("--model", "--output-last-message", "--output-schema", "--profile", "--remote"),
    *("--remote-auth-token-env", "--sandbox", "--thread", "--thread-source", "--title"),
}
_COMMANDS = {
    *("agents", "archive", "delete", "e", "exec", "fork", "login", "queue", "resume", "review"),
    "unarchive",
}


class Argument:
    """An option with its value, or an operand, whose `name` is empty."""

    def __init__(self, name: str, value: str, words: Sequence[str]) -> None:
        self.name = name
        self.value = value
        self.words = words
        """The elements of ``argv`` that it was read from."""


class CodexArguments:
    """The arguments that follow ``codex``."""

    def __init__(self, argv: Sequence[str]) -> None:
        self.items = list(_split_arguments(argv))
        self.operands = [item for item in self.items if not item.name]
        self.command = ""
        """The subcommand. It is empty for the TUI on a new thread."""
        first = next((item for item in self.items if item.name in ("", "--")), None)
        if first and first.value in _COMMANDS:
            self.command = "exec" if first.value == "e" else first.value

    def has_option(self, *names: str) -> bool:
        return any(item.name in names for item in self.items)

    def get_option_value(self, name: str) -> str | None:
        """Return the last value of the option whose long name is `name`."""
        return next((item.value for item in reversed(self.items) if item.name == name), None)

    def get_config_override(self, key: str) -> str | None:
        """Return the string that the last ``-c`` assigns to `key`."""
        assignments = [item.value.partition("=") for item in self.items if item.name == "--config"]
        values = [value for name, _, value in assignments if name.strip() == key]
        return values[-1].strip().strip("\"'") if values else None

    def get_thread_reference(self) -> str | None:
        """Return the thread id or name after ``resume`` or ``fork``."""
        values = [item.value for item in self.operands][self.command == "exec" :]
        if self.command and values[1:] and values[0] in ("resume", "fork"):
            return None if self.has_option("--last") else values[1]
        return None

    def remove_options(self, *names: str) -> None:
        """Remove the options with these long names."""
        self.items = [item for item in self.items if item.name not in names]

    def insert_operand(self, value: str) -> None:
        """Insert `value` as the first operand of the subcommand."""
        self.items.insert(self.items.index(self.operands[0]) + 1, Argument("", value, [value]))

    def to_argv(self) -> list[str]:
        return [word for item in self.items for word in item.words]


def _split_arguments(argv: Sequence[str]) -> Iterator[Argument]:
    index, has_options_ended = 0, False
    while index < len(argv):
        word, end = argv[index], index + 1
        if has_options_ended or word == "-" or not word.startswith("-"):
            name, value = "", word
        else:
            if word.startswith("--"):
                name, _, value = word.partition("=")
            else:
                name, value = word[:2], word[2:].removeprefix("=")
            is_bare, name = name == word, _LONG_NAMES.get(name, name)
            if is_bare and name in _VALUE_OPTIONS and end < len(argv):
                value, end = argv[end], end + 1
            has_options_ended = word == "--"
        yield Argument(name, value, argv[index:end])
        index = end
