"""The stage that describes a scan for the duplicate search."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from estampage.cache import Job, Stage
from estampage.collection import Collection, Scan, kinds
from estampage.collection.outlines import OUTLINES, PICTURE, drawn_px, scan_outlines
from estampage.duplicates.features import DuplicateMethod, Features
from estampage.duplicates.tracing import BoneCrop, crop_bone_with_hint, crop_outlined
from estampage.imaging.outlines import Outlined
from estampage.messages import tr_later

METHODS_KEPT = 2


def features_stage(method: DuplicateMethod) -> Stage[Features | None]:
    """Declare the stage that gives a scan's features by one method, or None if it shows no bone."""
    return Stage(
        "duplicate-features",
        7,  # Raise it when the tracing or the keypoints change.
        partial(_describe, method),
        title=tr_later("Describing"),
        needs=(PICTURE, OUTLINES),
        inputs=_outlines_are_firm,
        settings=lambda: method.key,
        pack=lambda features: features.to_bytes() if features else b"",
        unpack=lambda packed: Features.from_bytes(packed) if packed else None,
        keep=METHODS_KEPT,
        worth_processes=400,
    )


def scan_crop(collection: Collection, scan: Scan, grey: np.ndarray) -> BoneCrop | None:
    """Cut a scan's bone from its page, as the search does."""
    (firm,) = _outlines_are_firm(collection, [scan])
    return _crop(scan, grey, scan_outlines(collection, scan), firm)


def _outlines_are_firm(collection: Collection, scans: Sequence[Scan]) -> list[bool]:
    """Tell for each scan whether its outline was corrected or split the page. Any other is only a hint."""
    corrected = drawn_px(collection, scans, kinds.OUTLINE)
    return [bool(scan.region_px) or scan.key in corrected for scan in scans]


def _crop(scan: Scan, grey: np.ndarray, outlined: Outlined, firm: bool) -> BoneCrop | None:
    return (crop_outlined if firm else crop_bone_with_hint)(grey, outlined, 1 / scan.mm_per_px)


def _describe(method: DuplicateMethod, scan: Scan, job: Job) -> Features | None:
    crop = _crop(scan, job.get(PICTURE).grey, job.get(OUTLINES), firm=job.inputs)
    return method.describe(crop) if crop else None
