"""Failures that a user can act on. Each message names its cause."""


class HypergammonError(Exception):
    """Any failure that this package reports on purpose. Its message is fit to show to a user.

    >>> try:
    ...     Position.parse("26 v 3")
    ... except HypergammonError as error:
    ...     print(error)
    there is no point 26: points run from 1 to 24, with bar (25) and off (0).
    """


class InputError(HypergammonError, ValueError):
    """A position, roll, play, score, setting or file that cannot be used as given."""


class StoreError(HypergammonError):
    """A store that cannot be opened, read or written."""


class DamagedError(StoreError):
    """Stored bytes or values that are not the ones that were solved."""


class NotSolvedError(StoreError):
    """A table that the store does not hold in finished form."""
