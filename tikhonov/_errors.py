class InputError(ValueError):
    """Bad input. The message says what is wrong, where, and what to do next."""


class SolverError(RuntimeError):
    """A solver gave no answer. `status` is its word, such as "infeasible", if it had one."""

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status


def plain(text: str) -> str:
    """The text with each control character but the line break written out, as in \\x1b."""
    return "".join(c if c.isprintable() or c in "\n\xa0" else ascii(c)[1:-1] for c in text)
