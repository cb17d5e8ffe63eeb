"""What a customer did with a product."""

from enum import IntEnum


class EventKind(IntEnum):
    """The codes in the `kind` column of the loaded events."""

    VIEW = 0
    ADD = 1
    PURCHASE = 2
    REMOVE = 3
    RETURN = 4
