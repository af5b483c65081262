"""How a subcommand says that what was typed is wrong."""


class UsageError(Exception):
    """`main` prints it without a traceback, and exits with status 2."""
