"""Errors that a user can act on. The command line prints their text alone, without a traceback."""


class ArenaError(Exception):
    """A check or a run failed."""

    exit_status = 1


class UsageError(ArenaError):
    """Bad usage or a bad file."""

    exit_status = 2
