"""Settings of `gotogether personalize`."""

from pydantic import Field

from pipelines.settings import Settings


class PersonalConfig(Settings):
    """How `personalize` ranks bundles for each customer."""

    size: int = Field(default=20, ge=1)
    """Bundles kept for each customer."""
