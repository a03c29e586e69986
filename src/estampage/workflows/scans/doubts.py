"""Which scans' outlines and scales a person should look at."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, starmap
from typing import Literal, NamedTuple

import numpy as np

from estampage.cache import Results
from estampage.collection import Collection, Scan
from estampage.collection.outlines import OUTLINES
from estampage.errors import EstampageError
from estampage.imaging.outlines import Outlined
from estampage.imaging.scale import Sizes, odd_sizes
from estampage.messages import tr_later
from estampage.names import book_of
from estampage.progress import Progress, silent
from estampage.workflows.scans.browsing import neighbours
from estampage.workflows.scans.sign_sizes import SIGN_SIZE

Doubt = Literal["outline", "scale"]

NO_PIECE = tr_later("No piece was found.")
UNREADABLE = tr_later("The picture cannot be read.")
NO_SIZE = tr_later("A photograph has no natural size.")
ODD_SIZES = tr_later("The size of the writing suggests another scale.")
FROM_RULER = tr_later("The scale was read from the ruler in the picture. Please confirm it.")
NEIGHBOURS_EACH_WAY = 12


class Look(NamedTuple):
    """What one scan shows by itself. The doubts are templates."""

    scan: str
    outline: str
    scale: str
    sizes: Sizes | None
    batch: tuple[str, str, float]
    """Shared by the scans whose scales are right or wrong together."""


class Doubts:
    """The doubts about a whole collection. After the first `update`, only what has changed is looked at."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._turn = collection, threading.Lock()
        self._clock: int | None = None
        self._looks: dict[str, list[Look]] = {}
        self._reasons: dict[Doubt, dict[str, dict[str, str]]] = {"outline": {}, "scale": {}}

    @property
    def begun(self) -> bool:
        return self._clock is not None

    def update(self, progress: Progress = silent) -> None:
        """Catch up with the collection. Scans that have no outline yet are outlined now."""
        with self._turn:
            collection, clock = self._collection, self._collection.clock
            changed = None if self._clock is None else collection.changed_since(self._clock)
            if changed == set():
                return
            scans = collection.scans() if changed is None else collection.scans_held_by(changed)
            looks: dict[str, list[Look]] = {key: [] for key in changed or ()}
            for scan, found, sign_mm in measured(collection, scans, progress):
                looks.setdefault(scan.fragment_key, []).append(look_at(scan, found, sign_mm))
            self._looks |= looks
            self._reasons = {
                "outline": _by_fragment(self._looks, _outline_doubts(self._all())),
                "scale": _by_fragment(self._looks, scale_doubts(self._all())),
            }
            self._clock = clock

    def of_kind(self, doubt: Doubt) -> dict[str, dict[str, str]]:
        """Under the key of each doubted fragment, and then of each doubted scan, the reason's template."""
        self.update()
        return self._reasons[doubt]

    def about_scale(self, scan: Scan) -> str:
        """The template of the doubt about one scale, if any. Until an `update`, its neighbours decide."""
        if self.begun:
            return self.of_kind("scale").get(scan.fragment_key, {}).get(scan.key, "")
        near = self._collection.scans_held_by(
            neighbours(self._collection, scan.fragment_key, NEIGHBOURS_EACH_WAY)
        )
        outlined = measured(self._collection, [one for one in near if _batch(one) == _batch(scan)])
        return scale_doubts(list(starmap(look_at, outlined))).get(scan.key, "")

    def _all(self) -> list[Look]:
        return [look for looks in self._looks.values() for look in looks]


def _batch(scan: Scan) -> tuple[str, str, float]:
    return scan.origin, book_of(scan.fragment), scan.dpi


def measured(
    collection: Collection, scans: Sequence[Scan], progress: Progress = silent
) -> Iterator[tuple[Scan, Outlined | EstampageError, float | None]]:
    """Yield each scan with its outlines, and the size of its signs where they are large."""
    results = Results(collection, scans, OUTLINES, SIGN_SIZE)
    results.compute(progress)
    for (scan, found), (_, sign_mm) in zip(results.values(OUTLINES), results.values(SIGN_SIZE), strict=True):
        yield scan, found, None if isinstance(sign_mm, EstampageError) else sign_mm


def look_at(scan: Scan, found: Outlined | EstampageError, sign_mm: float | None) -> Look:
    """Note what a scan, its outlines and the size of its signs show by themselves."""
    scale = NO_SIZE if scan.unscaled else FROM_RULER if scan.dpi_source == "ruler" else ""
    if isinstance(found, EstampageError):
        return Look(scan.key, UNREADABLE, scale, None, _batch(scan))
    if not found.outlines:
        return Look(scan.key, NO_PIECE, scale, None, _batch(scan))
    length_mm = float(np.ptp(found.outlines[0].points_mm, axis=0).max())
    sizes = Sizes(length_mm, found.stroke_mm, sign_mm, found.pixel_mm, found.sharpness)
    is_judged = scan.dpi_source != "person" and scan.medium != "photograph"
    return Look(scan.key, found.doubt, scale, sizes if is_judged else None, _batch(scan))


def _outline_doubts(looks: Iterable[Look]) -> dict[str, str]:
    return {look.scan: look.outline for look in looks if look.outline}


def scale_doubts(looks: list[Look]) -> dict[str, str]:
    """Return the template of each doubt about a scale, by scan key. A book's scans are judged together."""
    batches: dict[tuple[str, str, float], dict[str, Sizes]] = defaultdict(dict)
    for look in looks:
        if look.sizes:
            batches[look.batch][look.scan] = look.sizes
    odd = (key for sizes in batches.values() for key in compress(sizes, odd_sizes([*sizes.values()])))
    return dict.fromkeys(odd, ODD_SIZES) | {look.scan: look.scale for look in looks if look.scale}


def _by_fragment(looks: dict[str, list[Look]], reasons: dict[str, str]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for fragment, own in looks.items():
        for look in own:
            if look.scan in reasons:
                found.setdefault(fragment, {})[look.scan] = reasons[look.scan]
    return found
