"""How the pipeline reports progress: to the logger `gotogether`, which the command prints."""

import logging

log = logging.getLogger("gotogether")


def say(*lines: str) -> None:
    """Log lines under the current stage's heading."""
    for line in lines:
        log.info("  %s", line)
