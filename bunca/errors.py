"""The one exception that this package raises on purpose. It shares its checks with `seal`."""

from seal.errors import SealError

BuncaError = SealError
