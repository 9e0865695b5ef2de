"""Errors that a user can fix. Each message names the cause and the fix, on one line."""


class InputError(ValueError):
    """A text, option or file that can't be used as given."""


class InputTypeError(InputError, TypeError):
    """Something other than text was given as text."""


class CheckpointError(OSError):
    """A model, or the backbone it needs, is missing or damaged."""


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
