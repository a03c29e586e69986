"""The stage that cuts a scan into pieces, at the scale of the join search."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from estampage.cache import Job, Stage
from estampage.collection import Collection, Scan, kinds
from estampage.collection.outlines import OUTLINES, PICTURE, drawn_px
from estampage.joins.pieces import Piece, cut_pieces


def _rims_px(collection: Collection, scans: Sequence[Scan]) -> Iterator[Any]:
    """Yield the lines that a person marked as rim on each scan, or None."""
    marked = drawn_px(collection, scans, kinds.RIM)
    return (marked.get(scan.key) for scan in scans)


def _cut(scan: Scan, job: Job) -> list[Piece]:
    picture = job.get(PICTURE)
    return cut_pieces(
        picture.grey,
        scan.dpi,
        job.get(OUTLINES).outlines,
        medium=scan.medium,
        rim_mm=[np.array(line) * scan.mm_per_px for line in job.inputs or ()],
        rim_checked=job.inputs is not None,
        colour=picture.colour,
    )


PIECES = Stage("pieces", 2, _cut, needs=(PICTURE, OUTLINES), inputs=_rims_px, stored=False)
"""One piece for each outline, at the scale of the join search."""
