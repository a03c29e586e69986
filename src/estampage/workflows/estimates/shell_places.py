"""The stage that places a scan's pieces on a plastron."""

from collections.abc import Iterator, Sequence

import numpy as np

from estampage.cache import Job, Stage
from estampage.collection import Collection, Scan
from estampage.collection.outlines import OUTLINES
from estampage.joins.pieces import PX_PER_MM
from estampage.messages import tr_later
from estampage.models import fingerprint
from estampage.names import sides_agree
from estampage.properties.shell_place import NETWORK, SHELL_PLACE, predict_place
from estampage.workflows.scans.pieces import PIECES


def _are_obverse_rubbings(_: Collection, scans: Sequence[Scan]) -> Iterator[bool]:
    """Say of each scan whether it may be of the only kind that the network knows."""
    return (scan.medium == "rubbing" and sides_agree(scan.side, "obverse") for scan in scans)


def _place(_: Scan, job: Job) -> np.ndarray:
    outlined = job.get(OUTLINES)
    places = np.zeros(len(outlined.outlines), SHELL_PLACE)
    for number, piece in enumerate(job.get(PIECES) if job.inputs and not outlined.hollowed else ()):
        places[number] = predict_place(piece.ink, piece.mask(), PX_PER_MM, piece.corner_mm)[0]
    return places


SHELL_PLACES = Stage(
    "shell-places",
    1,
    _place,
    title=tr_later("Placing on the shell"),
    needs=(PIECES, OUTLINES),
    inputs=_are_obverse_rubbings,
    settings=lambda: fingerprint(NETWORK),
    pack=np.ndarray.tobytes,
    unpack=lambda packed: np.frombuffer(packed, SHELL_PLACE),
)
"""One `SHELL_PLACE` for each outline."""
