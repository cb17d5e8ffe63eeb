"""Which run each category is served from, after a build or a rollback."""

from collections.abc import Collection

from pipelines.categories import pick_categories
from pipelines.errors import UsageError
from pipelines.progress import say
from pipelines.warehouse.records import Publish, Release, Run
from pipelines.warehouse.store import Warehouse

Changes = dict[str, list[Release]]
"""The new releases of each category that a publish rewrites."""

_REMEMBERED_RELEASES = 8


def new_releases(
    warehouse: Warehouse,
    latest: Publish,
    run: Run,
    ready: list[str],
    whole_catalog: bool,
    force: bool,
) -> Changes:
    """A retry changes nothing, and older data does not replace newer unless it is forced."""
    live = latest.live
    newer = {
        id for id in set(live.values()) if not force and warehouse.run(id).recency > run.recency
    }
    targets: dict[str, str | None] = dict.fromkeys(ready, run.id)
    if whole_catalog and ready:
        targets |= dict.fromkeys(set(live) - set(run.categories))
    if kept := [category for category in targets if live.get(category) in newer]:
        say(
            f"kept the live bundles of {len(kept)} of {len(targets)} categories: "
            "they are from newer data (--force replaces them)"
        )
    if any(live.get(category) == run.id for category in targets):
        say(f"run {run.id} is live already")
    return {
        category: _released(latest, category, target)
        for category, target in targets.items()
        if category not in kept and live.get(category) != target
    }


def unchanged(latest: Publish) -> Changes:
    """Every live category, to be selected again from the run that it has."""
    return {category: latest.releases[category] for category in latest.live}


def replaced_runs(latest: Publish, successors: dict[str, str]) -> Changes:
    """Every live category, moved from its run to that run's successor."""
    return {name: _released(latest, name, successors[id]) for name, id in latest.live.items()}


def previous_releases(warehouse: Warehouse, latest: Publish, asked: list[str]) -> Changes:
    """One step back, for the categories asked for, or else for those that were built last."""
    stacks = latest.releases
    newest = max((stack[-1].since for stack in stacks.values()), default=0)
    last_built = [category for category, stack in stacks.items() if stack[-1].since == newest]
    categories = pick_categories(asked, list(stacks)) if asked else last_built
    changes = {
        name: stacks[name][:-1] for name in categories if _has_previous(warehouse, stacks[name])
    }
    if changes and not asked:  # a category that the undone build introduced is removed
        arrivals = (name for name in categories if len(stacks[name]) == 1)
        changes |= {name: [Release(run_id=None, since=0)] for name in arrivals}
    if not changes or (asked and len(changes) < len(categories)):
        stuck = ", ".join(sorted(set(categories) - set(changes))) or warehouse.uri
        raise UsageError(f"There is no earlier publish of {stuck} to go back to.")
    return changes


def newest_catalogs(
    warehouse: Warehouse, latest: Publish, live: dict[str, str], held: Collection[str]
) -> dict[str, str]:
    """`Publish.catalogs` for the publish after `latest`: the newest of the `live` runs.

    A `held` category keeps its catalog. So does one that was held before, until a newer one comes.
    """

    def newest(runs: dict[str, str]) -> str:
        return max(set(runs.values()), key=lambda id: warehouse.run(id).recency, default="")

    catalog, before = newest(live), latest.live
    is_same = catalog == newest(before)
    catalogs = dict.fromkeys(live, catalog)
    for category, run_id in live.items():
        if run_id == before.get(category) and (category in held or (is_same and latest.day)):
            catalogs[category] = latest.catalogs.get(category, run_id)
    return {category: id for category, id in catalogs.items() if id != live[category]}


def _released(latest: Publish, category: str, run_id: str | None) -> list[Release]:
    release = Release(run_id=run_id, since=latest.number + 1)
    return [*latest.releases.get(category, []), release][-_REMEMBERED_RELEASES:]


def _has_previous(warehouse: Warehouse, stack: list[Release]) -> bool:
    return len(stack) > 1 and (not stack[-2].run_id or bool(warehouse.find_run(stack[-2].run_id)))
