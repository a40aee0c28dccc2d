"""The error that commands and nodes show as one line."""


class UserError(Exception):
    """A problem that the user can mend. The message names the cause and the cure."""
