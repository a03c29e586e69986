"""The features of a collection's scans, each worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.collection.cache import Entries, Key, Shelf
from estampage.collection.outlines import outline_stamps, scan_outlines, scan_picture
from estampage.duplicates.features import DuplicateMethod, Features
from estampage.duplicates.tracing import BoneCrop, crop_bone_with_hint, crop_outlined
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.parallel import attempt_each

METHODS_KEPT = 2
FEATURES = Shelf("duplicate-features", 5, bytes, bytes, per_scan=True, keep=METHODS_KEPT)
"""Empty for a scan that shows no bone. Raise the version when the tracing or the keypoints change."""


def scan_crop(collection: Collection, scan: Scan, grey: np.ndarray) -> BoneCrop | None:
    """The scan's bone on its page. An outline that was corrected, or that split the page, always holds."""
    firm = scan.region_px or collection.decision(kinds.OUTLINE, scan.key)
    return (crop_outlined if firm else crop_bone_with_hint)(
        grey, scan_outlines(collection, scan), 1 / scan.mm_per_px
    )


def feature_keys(collection: Collection, scans: Sequence[Scan]) -> dict[str, Key]:
    """Under each scan's key, what its features depend on. No two scans have the same stamp."""
    return {key: Key.of(key, key, stamp) for key, stamp in outline_stamps(collection, scans).items()}


@dataclass(frozen=True)
class FeatureStore:
    """The features of one collection by one method. It serves on any machine that sees the folder."""

    folder: Path
    method: DuplicateMethod
    settings: tuple[object, ...]
    """For the shelves of whatever is computed from these features."""
    entries: Entries[bytes]

    @classmethod
    def of(cls, collection: Collection, method: DuplicateMethod) -> "FeatureStore":
        settings = method.key, FEATURES.version
        return cls(collection.folder.absolute(), method, settings, collection.cache.open(FEATURES, *settings))

    def describe(self, keys: Sequence[Key]) -> dict[Key, bytes | EstampageError]:
        """Each scan's packed features, or why it has none. Nothing is stored."""
        with Collection(self.folder) as collection:
            return dict(zip(keys, attempt_each(partial(self._describe, collection), keys), strict=True))

    def load(self, keys: Sequence[Key], collection: Collection | None = None) -> list[Features | None]:
        """Each scan's features, None if it is blank. Any that the cache lacks are worked out now."""

        def describe(key: Key) -> bytes:
            if collection:
                return self._describe(collection, key)
            with Collection(self.folder) as opened:
                return self._describe(opened, key)

        packed = self.entries.get_many(keys)
        for key in keys:
            if key.subject not in packed:
                packed[key.subject] = self.entries.fetch(key, partial(describe, key))
        return [Features.from_bytes(packed[key.subject]) if packed[key.subject] else None for key in keys]

    def _describe(self, collection: Collection, key: Key) -> bytes:
        scan = collection.scan(key.subject)
        crop = scan_crop(collection, scan, scan_picture(collection, scan).grey)
        if feature_keys(collection, [scan])[scan.key] != key:
            raise EstampageError(tr("{scan} was edited during the search. Search again.", scan=scan.label))
        return self.method.describe(crop).to_bytes() if crop else b""
