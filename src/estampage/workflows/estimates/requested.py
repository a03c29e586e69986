"""Whether estimates were asked for, and what was then found of the collection as a whole."""

from collections.abc import Mapping
from typing import Any

from estampage.collection import Collection, Scan
from estampage.collection.requests import record_request, requests


def are_requested(collection: Collection) -> bool:
    """Say whether `classify` or `join` has run. Until then the machine estimates nothing."""
    return bool(requests(collection, "estimates"))


def record_estimates(collection: Collection, **options: Mapping[str, Any]) -> None:
    """Record that estimates are wanted, with new `scale_factors`, `class_shares` or `own_groups`."""
    before = next((one["options"] for one in requests(collection, "estimates")), {})
    record_request(collection, "estimates", options=before | options)


def scale_factors(collection: Collection) -> dict[str, float]:
    """Return, by `scale_group`, how much larger the bones really are than their doubtful scale says."""
    return _option(collection, "scale_factors")


def class_shares(collection: Collection) -> dict[str, dict[str, float]]:
    """Return, by the name of a property, how common each of its classes is in the collection."""
    return _option(collection, "class_shares")


def own_groups(collection: Collection) -> dict[str, Any]:
    """Return the `names` of the user's own groups, and the `stamp` of the placing in them, or nothing."""
    return _option(collection, "own_groups")


def _option(collection: Collection, name: str) -> dict[str, Any]:
    return next((dict(one["options"].get(name, {})) for one in requests(collection, "estimates")), {})


def has_doubtful_scale(scan: Scan) -> bool:
    """Say whether a scan's scale is only assumed, or from a tag. Tags lie."""
    return scan.dpi_source in ("assumed", "tag")


def scale_group(scan: Scan) -> str:
    """Name the scans whose doubtful scale is likely to be wrong by one factor. Empty if it is sure."""
    return f"{scan.batch} {scan.medium} {scan.dpi:g}" if has_doubtful_scale(scan) else ""
