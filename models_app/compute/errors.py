"""The one error that is the user's to mend."""

from collections.abc import Iterable
from itertools import islice


class InputError(Exception):
    """Input that cannot be used. The message is shown as it is, beside the option `field` where one is given."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field


def quoted(name: object, width: int = 60) -> str:
    text = str(name)
    return f"'{text}'" if len(text) <= width else f"'{text[:width]}…'"


def listed(names: Iterable[object], most: int = 20) -> str:
    """Names for a message, quoted, and cut short where there are many."""
    remaining = iter(names)
    shown = ", ".join(quoted(name) for name in islice(remaining, most))
    hidden = sum(1 for _ in remaining)
    return f"{shown} and {hidden:,} more" if hidden else shown


def unknown(what: str, name: object, known: Iterable[object], field: str | None = None) -> InputError:
    """The error for a name that does not exist, which lists those that do."""
    return InputError(f"There is no {what} {quoted(name)}. Choose from {listed(known, 40)}.", field)
