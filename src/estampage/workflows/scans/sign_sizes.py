"""The size of each scan's signs, by which its scale is doubted.

It is a stage apart from the outlines, so that another detector changes nothing that rests on those.
"""

from collections.abc import Callable, Sequence

from estampage.cache import Job, Results, Stage
from estampage.collection import Collection, Scan, kinds
from estampage.collection.outlines import OUTLINES, PICTURE, drawn_px
from estampage.imaging.opening import Picture
from estampage.imaging.outlines import Outlined
from estampage.models import fingerprint
from estampage.signs.detection import MODEL
from estampage.signs.sizing import has_room_for_large_signs, large_signs_mm


def measure_signs_mm(scan: Scan, outlined: Outlined, picture: Callable[[], Picture]) -> float | None:
    """Return the usual size of a scan's signs, if they are large. Few scans need their `picture` for it."""
    if outlined.medium == "photograph" or not has_room_for_large_signs(outlined):
        return None
    return large_signs_mm(picture().grey, scan.dpi, outlined)


def remember_sign_sizes(collection: Collection, sizes_mm: Sequence[tuple[Scan, float | None]]) -> None:
    """Cache the sizes that were measured within the found outlines, while the scans were being added."""
    scans = [scan for scan, _ in sizes_mm]
    results, corrected = Results(collection, scans, SIGN_SIZE), drawn_px(collection, scans, kinds.OUTLINE)
    results.entries(SIGN_SIZE).put(
        {results.key(SIGN_SIZE, scan): size_mm for scan, size_mm in sizes_mm if scan.key not in corrected}
    )


def _measure(scan: Scan, job: Job) -> float | None:
    return measure_signs_mm(scan, job.get(OUTLINES), lambda: job.get(PICTURE))


SIGN_SIZE = Stage("sign-size", 2, _measure, needs=(PICTURE, OUTLINES), settings=lambda: fingerprint(MODEL))
