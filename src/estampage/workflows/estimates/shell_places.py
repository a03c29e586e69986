"""The stage that places a scan's pieces on a plastron."""

from collections.abc import Iterator, Sequence

import numpy as np

from estampage.cache import Job, Stage
from estampage.collection import Collection, Scan
from estampage.collection.outlines import OUTLINES
from estampage.joins.pieces import COARSE_PX_PER_MM, PX_PER_MM, halved
from estampage.messages import tr_later
from estampage.models import fingerprint
from estampage.names import sides_agree
from estampage.properties.limits import LIKELY
from estampage.properties.material import CLEAR
from estampage.properties.plastron import PLATES
from estampage.properties.property import Value
from estampage.properties.shell_place import NETWORK, SHELL_PLACE, plate_shares, predict_place
from estampage.workflows.scans.pieces import PIECES


def _are_obverse_rubbings(_: Collection, scans: Sequence[Scan]) -> Iterator[bool]:
    """Say of each scan whether it may be of the only kind that the network knows."""
    return (scan.medium == "rubbing" and sides_agree(scan.side, "obverse") for scan in scans)


def _place(_: Scan, job: Job) -> np.ndarray:
    outlined = job.get(OUTLINES)
    places = np.zeros(len(outlined.outlines), SHELL_PLACE)
    for number, piece in enumerate(job.get(PIECES) if job.inputs and not outlined.hollowed else ()):
        ink, mask = halved(piece.ink), piece.mask(COARSE_PX_PER_MM)
        places[number] = predict_place(ink, mask, COARSE_PX_PER_MM, piece.corner_mm + 0.5 / PX_PER_MM)[0]
    return places


SHELL_PLACES = Stage(
    "shell-places",
    2,
    _place,
    title=tr_later("Placing on the shell"),
    needs=(PIECES, OUTLINES),
    inputs=_are_obverse_rubbings,
    settings=lambda: fingerprint(NETWORK),
    pack=np.ndarray.tobytes,
    unpack=lambda packed: np.frombuffer(packed, SHELL_PLACE),
)
"""One `SHELL_PLACE` for each outline."""


def lies_on_plastron(position: Value) -> bool:
    """Tell whether a position is likely to be on some plate of a plastron."""
    return sum(share for name, share in position.probabilities if name in PLATES) >= LIKELY


def place_on_shell(collection: Collection, scan: Scan, position: Value) -> np.void | None:
    """Give the machine's place for a scan's largest piece, if it is clear and agrees with its `position`."""
    if not (lies_on_plastron(position) and len(places := SHELL_PLACES.value(collection, scan))):
        return None
    estimate = plate_shares(places[0])
    agrees = dict(position.probabilities).get(max(estimate, key=estimate.__getitem__))
    return places[0] if places[0]["plastron"] >= CLEAR and agrees else None
