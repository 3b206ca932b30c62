class InputError(ValueError):
    """Bad input. The message says what is wrong, where, and what to do next."""


class SolverError(RuntimeError):
    """A solver gave no answer."""
