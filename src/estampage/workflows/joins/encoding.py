"""The stage that cuts a scan into pieces, and encodes their edges."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from estampage.cache import Job, Stage
from estampage.collection import Collection, Scan, kinds
from estampage.collection.outlines import OUTLINES, PICTURE, drawn_px
from estampage.joins.edges.library import ITEM_TYPES, LIBRARY_VERSION, Library
from estampage.joins.models import SHIPPED, JoinModels
from estampage.joins.pieces import Piece, cut_pieces, with_holes
from estampage.messages import tr_later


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


PIECES = Stage("pieces", 1, _cut, needs=(PICTURE, OUTLINES), inputs=_rims_px, stored=False)
"""One piece for each outline, at the scale of the join search."""


def edges_stage(models: JoinModels) -> Stage[Library]:
    """Declare the stage that encodes a scan's `PIECES` and their holes as a library, by these models."""
    return Stage(
        "join-edges",
        LIBRARY_VERSION,
        partial(_encode, None if models == SHIPPED else models),  # A worker has its own shipped models.
        title=tr_later("Encoding edges"),
        needs=(PIECES, OUTLINES),
        settings=lambda: models.library_key,
        pack=_pack,
        unpack=_unpack,
    )


def _encode(tuned: JoinModels | None, _: Scan, job: Job) -> Library:
    outlined = zip(job.get(PIECES), job.get(OUTLINES).outlines, strict=True)
    pieces = (one for piece, outline in outlined for one in with_holes(piece, outline.holes_mm))
    return Library.joined([Library.of(piece, tuned or SHIPPED) for piece in pieces])


def _pack(library: Library) -> bytes:
    """Write the size in bytes of each of a library's arrays, and then the arrays."""
    arrays = [getattr(library, name).tobytes() for name in ITEM_TYPES]
    return b"".join([np.array(list(map(len, arrays)), "<i8").tobytes(), *arrays])


def _unpack(packed: bytes) -> Library:
    stream = io.BytesIO(packed)
    sizes = np.frombuffer(stream.read(8 * len(ITEM_TYPES)), "<i8").tolist()
    kinds_and_sizes = zip(ITEM_TYPES.values(), sizes, strict=True)
    return Library(*(np.frombuffer(stream.read(size), kind) for kind, size in kinds_and_sizes))
