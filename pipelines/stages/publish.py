"""The `publish` stage."""

from pipelines.publishing.releases import publish_run

__all__ = ["publish_run"]
