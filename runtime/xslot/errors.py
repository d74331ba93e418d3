class UserError(Exception):
    """A mistake in a user's file or option. The message names the place, cause and way out."""

    is_user_error = True  # The `allennlp` command prints these without a traceback.


class RowError(Exception):
    """Says why one row cannot be used. Whoever catches it knows the file and line."""


class EncodingError(RowError):
    """A row holds bytes that are not text."""


class UnknownFormatError(UserError):
    """A file is empty, or in no format that can be read."""
