"""Matching the category names that a user typed."""

from pipelines.errors import UsageError


def pick_categories(asked: list[str], known: list[str]) -> list[str]:
    """The known names of the categories asked for, in any letter case. None asked means all."""
    names = {name.casefold(): name for name in known}
    if unknown := [name for name in asked if name.strip().casefold() not in names]:
        raise UsageError(
            f"There is no category {unknown[0]!r}. The categories: {', '.join(sorted(known))}."
        )
    return sorted({names[name.strip().casefold()] for name in asked} or known)
