"""The errors that end the command with exit code 1."""


class ExecError(Exception):
    """Its message is printed to stderr."""


class RequestError(ExecError):
    """The server answered a request with the JSON-RPC error `code`."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code
