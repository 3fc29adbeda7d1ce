"""The error that users see."""


class CribmtError(Exception):
    """A problem that the user can mend. The command prints its message without a traceback."""
