"""Which arm a customer is in. docs/experiments.md has the recipe, with test vectors."""

from collections.abc import Sequence
from hashlib import sha256
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import Column


def assign(experiment: str, arms: Sequence[str], customer_id: str) -> str:
    """`arms` are the control and then the others, in the order in which they were given."""
    digest = sha256(f"{experiment}:{customer_id}".encode()).digest()
    return arms[int.from_bytes(digest[:4], "big") % len(arms)]


def assigned(experiment: str, arms: Sequence[str], customer_id: Column) -> Column:
    """The same in Spark, which a site's install lacks."""
    from pyspark.sql import functions as F

    digest = F.sha2(F.concat(F.lit(f"{experiment}:"), customer_id), 256)
    number = F.conv(F.substring(digest, 1, 8), 16, 10).cast("long")
    return F.get(F.array(*map(F.lit, arms)), (number % len(arms)).cast("int"))
