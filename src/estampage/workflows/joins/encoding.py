"""The stage that encodes the edges of a scan's pieces."""

import io
from dataclasses import replace
from functools import partial

import numpy as np

from estampage.cache import Job, Stage
from estampage.collection import Scan
from estampage.collection.outlines import OUTLINES
from estampage.joins.edges.library import ITEM_TYPES, LIBRARY_VERSION, Library
from estampage.joins.models import SHIPPED, JoinModels
from estampage.joins.pieces import with_holes
from estampage.messages import tr_later
from estampage.workflows.estimates.shell_places import SHELL_PLACES
from estampage.workflows.scans.pieces import PIECES


def edges_stage(models: JoinModels) -> Stage[Library]:
    """Declare the stage that encodes a scan's `PIECES` and their holes as a library, by these models."""
    return Stage(
        "join-edges",
        LIBRARY_VERSION,
        partial(_encode, None if models == SHIPPED else models),  # A worker has its own shipped models.
        title=tr_later("Encoding edges"),
        needs=(PIECES, OUTLINES, SHELL_PLACES),
        settings=lambda: models.library_key,
        pack=_pack,
        unpack=_unpack,
    )


def _encode(tuned: JoinModels | None, _: Scan, job: Job) -> Library:
    outlined = zip(job.get(PIECES), job.get(OUTLINES).outlines, job.get(SHELL_PLACES), strict=True)
    return Library.joined(
        [
            replace(Library.of(one, tuned or SHIPPED), shell_places=np.array([place]))
            for piece, outline, place in outlined
            for one in with_holes(piece, outline.holes_mm)
        ]
    )


def _pack(library: Library) -> bytes:
    """Write the size in bytes of each of a library's arrays, and then the arrays."""
    arrays = [getattr(library, name).tobytes() for name in ITEM_TYPES]
    return b"".join([np.array(list(map(len, arrays)), "<i8").tobytes(), *arrays])


def _unpack(packed: bytes) -> Library:
    stream = io.BytesIO(packed)
    sizes = np.frombuffer(stream.read(8 * len(ITEM_TYPES)), "<i8").tolist()
    kinds_and_sizes = zip(ITEM_TYPES.values(), sizes, strict=True)
    return Library(*(np.frombuffer(stream.read(size), kind) for kind, size in kinds_and_sizes))
