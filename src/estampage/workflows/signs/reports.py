"""Write out a collection's signs, the occurrences of one, a catalogue of its own, and a catalogue's map."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from estampage.cache import short_hash
from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.exchange.outputs import OutputFolder
from estampage.exchange.sign_reports import MOST_SHOWN, polygon_text, write_gallery, write_map
from estampage.exchange.table_kinds import OCCURRENCES, SIGN_CATALOGUE, SIGNS
from estampage.messages import sentences, tr
from estampage.progress import Progress, silent
from estampage.signs.catalogue import Catalogue, cut_out
from estampage.signs.encoder import Encoder
from estampage.spelling import is_lost
from estampage.texts.transcription import GAP
from estampage.workflows.signs.identify import prepare_identifier
from estampage.workflows.signs.results import Inscription, ScanSign, inscriptions_of
from estampage.workflows.signs.search import Occurrence, all_signs, sign_picture

if TYPE_CHECKING:
    from estampage.signs.maps import Layout

MOST_MAPPED = 2500


def _row(scan: Scan, sign: ScanSign) -> list[object]:
    place = [scan.fragment, scan.side, scan.file, sign.id, sign.line + 1]
    return [*place, sign.label, sign.read_by, " | ".join(_alternatives(sign)), polygon_text(sign.polygon_px)]


def _alternatives(sign: ScanSign) -> list[str]:
    return [one.label for one in sign.candidates if one.label != sign.label]


def write_signs_table(path: str | Path, read: Iterable[tuple[Scan, Sequence[ScanSign]]]) -> None:
    """A row for each sign, in reading order."""

    def rows(scan: Scan, inscription: Inscription) -> Iterator[list[object]]:
        runs = inscription.direction, "yes" * inscription.is_crack_note
        for position, sign in enumerate(inscription.signs, 1):
            gaps = " ".join(["before"] * sign.gap_before + ["after"] * sign.gap_after)
            yield [*_row(scan, sign), inscription.number, position, *runs, round(sign.belief, 3), gaps]

    every = (row for scan, signs in read for one in inscriptions_of(signs) for row in rows(scan, one))
    SIGNS.write(path, every)


def write_signs_report(
    path: str | Path, collection: Collection, read: Iterable[tuple[Scan, Sequence[ScanSign]]]
) -> None:
    """Each inscription of each scan, sign by sign."""
    groups, shown = [], 0
    summary = [
        tr("Readings with ? are the machine's, above its next choices. □ is a sign that it cannot read.")
    ]
    for scan, signs in read:
        if shown >= MOST_SHOWN:
            summary.append(tr("The first {count:,} are shown.", count=shown))
            break
        if signs:
            page, shown = scan_picture(collection, scan).grey, shown + len(signs)
            lines = [
                [(cut_out(page, sign.polygon_px), _with_gaps(sign), _remark(sign)) for sign in one.signs]
                for one in inscriptions_of(signs)
            ]
            groups.append((scan.label, lines))
    write_gallery(Path(path), tr("Draft transcription"), sentences(summary), groups)


def _with_gaps(sign: ScanSign) -> str:
    return GAP * sign.gap_before + sign.written + GAP * sign.gap_after


def _remark(sign: ScanSign) -> str:
    if sign.confirmed or sign.typed:
        return tr("confirmed") if sign.confirmed else tr("typed")
    return tr("broken") if sign.read_by == "machine: broken" else " ".join(_alternatives(sign)[:4])


def write_occurrences_table(path: str | Path, found: Sequence[Occurrence]) -> None:
    OCCURRENCES.write(path, ([*_row(one.scan, one.sign), round(one.score, 3)] for one in found))


def write_occurrences_report(
    path: str | Path, collection: Collection, sought: str, found: Sequence[Occurrence]
) -> None:
    cards = [
        (
            sign_picture(collection, one.scan, one.sign),
            one.sign.written,
            f"{one.scan.label} · {one.score:.2f}",
        )
        for one in found[:MOST_SHOWN]
    ]
    summary = tr(
        "{shown:,} of {total:,} occurrences. Readings that end in ? are the machine's.",
        shown=len(cards),
        total=len(found),
    )
    write_gallery(
        Path(path), tr("Occurrences of {sign}", sign=sought), summary, [(tr("Best first"), [cards])]
    )


def write_own_catalogue(collection: Collection, folder: str | Path, progress: Progress = silent) -> int:
    """Cut out every sign that a person confirmed or a transcription names, and return their number.

    The folder gets their pictures and `catalogue.csv`, and serves as a catalogue. No file of the user's is
    replaced.
    """
    out, rows = OutputFolder(folder), []
    out.check_free(["catalogue.csv"])
    read = [(scan, signs) for scan, signs in all_signs(collection) if any(map(_is_known, signs))]
    if not read:
        raise EstampageError(tr("No sign has been confirmed or aligned with a transcription yet."))
    for done, (scan, signs) in enumerate(read, 1):
        page = scan_picture(collection, scan).grey
        for one in inscriptions_of(signs):
            for position, sign in enumerate(one.signs, 1):
                if _is_known(sign):
                    with out.writing(name := f"pictures/{scan.key}-{short_hash(sign.id)[:8]}.png") as path:
                        Image.fromarray(cut_out(page, sign.polygon_px)).save(path)
                    rows.append(
                        (name, sign.label, scan.fragment, scan.side, one.number, position, sign.read_by)
                    )
        progress(tr("Cutting out signs"), done, len(read))
    with out.writing("catalogue.csv") as path:
        SIGN_CATALOGUE.write(path, rows)
    return len(rows)


def _is_known(sign: ScanSign) -> bool:
    return not is_lost(sign.confirmed or ("" if sign.broken else sign.typed))


def write_catalogue_map(
    path: Path | str,
    catalogue: Catalogue,
    name: str,
    *,
    layout: "Layout" = "tsne",
    encoder: Encoder | None = None,
    progress: Progress = silent,
    **options: float | None,
) -> None:
    """Draw a catalogue's signs as an HTML map. A large one is mapped by the first few signs of each label.

    `tsne` lays out the encoder's vectors. `isomap` lays out the greys in three dimensions, or the vectors of
    an `encoder` that is given, and takes that method's `options`. Raises `EstampageError` for a wrong option.
    """
    from estampage.signs.maps import isomap_places, map_isomap, tsne_places

    if layout not in ("tsne", "isomap"):
        raise EstampageError(tr("There is no layout {name}: choose tsne or isomap.", name=layout))
    if layout == "tsne" and any(value is not None for value in options.values()):
        raise EstampageError(tr("ISOMAP's options need the layout isomap."))
    isomap = map_isomap(options)
    if len(catalogue.labels) > MOST_MAPPED:
        raise EstampageError(
            tr(
                "A map holds {most:,} labels at most, and {name} has {count:,}.",
                most=MOST_MAPPED,
                name=name,
                count=len(catalogue.labels),
            )
        )
    order = np.argsort(catalogue.classes, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(catalogue.classes[order], catalogue.classes[order])
    chosen = order[np.argsort(turn, kind="stable")[:MOST_MAPPED]]
    signs = [catalogue.signs[i] for i in chosen]
    if encoder or layout == "tsne":
        rows = prepare_identifier(catalogue, encoder, context=False, progress=progress).index["vectors"][
            chosen
        ]
    else:
        rows = isomap.describe([sign.image for sign in signs])
    places = tsne_places(rows) if layout == "tsne" else isomap_places(rows, isomap)
    method = "t-SNE" if layout == "tsne" else "ISOMAP"
    summary = tr(
        "{shown:,} of {total:,} signs, placed by {method}.",
        shown=len(chosen),
        total=len(order),
        method=method,
    )
    write_map(Path(path), tr("Map of {name}", name=name), summary, signs, places)
