"""Sign boxes that were drawn in another tool."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.exchange.annotations import UNREAD, Annotated, Place
from estampage.messages import Message, tr, tr_count
from estampage.signs.detection import overlaps
from estampage.workflows.importing.outcome import Imported
from estampage.workflows.importing.pictures import AnnotatedScans
from estampage.workflows.signs.edits import add_sign
from estampage.workflows.signs.ordering import group_signs
from estampage.workflows.signs.reading import ScanSign, placed_signs

SAME_SIGN = 0.6  # intersection over union


def sign_in_place(signs: Sequence[ScanSign], polygon_px: np.ndarray) -> ScanSign | None:
    """The sign, among those that a person touched, that a polygon draws once more."""
    box = np.concatenate([polygon_px.min(axis=0), polygon_px.max(axis=0)])
    touched = [sign for sign in signs if sign.corrected]
    shared = overlaps(box, np.reshape([sign.box_px for sign in touched], (-1, 4)))[0]
    return touched[shared.argmax()] if (shared > SAME_SIGN).any() else None


class SignImporter:
    def __init__(self, collection: Collection, imported: Imported, author: str) -> None:
        self._collection, self._imported, self._author = collection, imported, author
        self._scans = AnnotatedScans(collection)

    def take(self, path: Path, pictures: Sequence[Annotated]) -> None:
        """Import one file's signs, as one step that can be undone."""
        new = []
        for picture in pictures:
            if picture.passed_over:
                self._imported.left_out.append(
                    tr_count(
                        "a point, line or crowd on {file}",
                        "{count:,} points, lines or crowds on {file}",
                        picture.passed_over,
                        file=picture.file,
                    )
                )
            try:
                new += self._new_signs(path, picture) if picture.shapes else []
            except EstampageError as error:
                self._imported.failures.append(tr("{where}: {reason}", where=path, reason=error))
        if not new:
            return
        with self._collection.step(
            Message("Import signs from {name}", {"name": path.name}), author=self._author
        ):
            # Only an order that a person made comes in as a decision.
            inscriptions: dict[tuple[str, int], list[tuple[int, str]]] = defaultdict(list)
            for scan, polygon, label, place in new:
                try:
                    id_ = add_sign(self._collection, scan, polygon.tolist(), label=label)
                    if place and place.ordered_by == "person":
                        inscriptions[scan.key, place.inscription].append((place.position, id_))
                    self._imported.added += 1
                except EstampageError as error:
                    self._imported.failures.append(
                        tr("{where}: {reason}", where=f"{path}: {scan.label}", reason=error)
                    )
            for (key, _), signs in inscriptions.items():
                group_signs(self._collection, self._collection.scan(key), [id_ for _, id_ in sorted(signs)])

    def _new_signs(self, path: Path, picture: Annotated) -> list[tuple[Scan, np.ndarray, str, Place | None]]:
        scans = self._scans.find(path, picture)
        size = np.array(scan_picture(self._collection, scans[0]).grey.shape[::-1])
        zoom = size / (picture.size_px or size)
        if abs(zoom[0] / zoom[1] - 1) > 0.02:
            raise EstampageError(
                tr(
                    "{file} has another shape than {scan}; was it cut or turned?",
                    file=picture.file,
                    scan=scans[0].label,
                )
            )
        standing, new = {scan.key: placed_signs(self._collection, scan) for scan in scans}, []
        for shape in picture.shapes:
            polygon, label = np.array(shape.polygon_px) * zoom, shape.label if shape.confirmed else ""
            scan = _piece_at(scans, polygon.mean(axis=0))
            if scan is None:
                self._imported.left_out.append(
                    tr("a sign on {file} that lies on no piece", file=picture.file)
                )
            elif (own := sign_in_place(standing[scan.key], polygon)) is None:
                new.append((scan, polygon, label, shape.place))
            elif label in ("", own.confirmed):
                self._imported.known += 1
            else:
                self._imported.conflicts.append(
                    tr(
                        "{label} on {scan} is {own} here",
                        label=label,
                        scan=scan.label,
                        own=own.confirmed or UNREAD,
                    )
                )
        return new


def _piece_at(scans: Sequence[Scan], point_px: np.ndarray) -> Scan | None:
    """Where the boxes of two pieces overlap, the smaller piece."""
    boxes = [np.reshape(scan.region_px or (-1e9, -1e9, 1e9, 1e9), (2, 2)) for scan in scans]
    holding = [
        (np.prod(far - near), number)
        for number, (near, far) in enumerate(boxes)
        if (near <= point_px).all() and (point_px <= far).all()
    ]
    return scans[min(holding)[1]] if holding else None
