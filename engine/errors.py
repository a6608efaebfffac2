"""The one exception that a user's mistake raises."""


class CuelineError(ValueError):
    """Something the user can put right. The message is one line and names the cause."""
