"""The one error that users see."""


class EstampageError(Exception):
    """Something that a user can put right. The message names the cause."""
