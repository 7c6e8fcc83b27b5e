"""Errors that a user can act on. The command line prints their text alone, without a traceback."""


class ArenaError(Exception):
    """A check or a run failed."""

    exit_status = 1


class Setback(ArenaError):
    """Its text tells the user to remove the cause, and then to run the same command again."""


class UsageError(ArenaError):
    """Bad usage or a bad file."""

    exit_status = 2
