"""The one error type for a user's mistake."""


class UserError(Exception):
    """Shown without a traceback, so the message names the file, the line and the cure."""
