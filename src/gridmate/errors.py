"""The one exception that is meant for a user's eyes."""


class Refusal(Exception):
    """Something asked for cannot be done. `message` names the cause in one plain line; `code` is for programs.

    The hub sends it as an `error` frame or an HTTP failure, and the command line prints it. It may quote the user's
    text, so it is never logged.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
