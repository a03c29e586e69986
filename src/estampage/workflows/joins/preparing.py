"""Bringing the join library up to date with the collection. Only what changed is encoded."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from estampage.collection import Collection, Scan
from estampage.collection.cache import short_hash
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.pieces import cut_pieces, merge_pieces
from estampage.joins.ranking.traits import read_traits
from estampage.joins.search import SHIPPED, JoinModels
from estampage.models import fingerprint
from estampage.names import book_key, book_of
from estampage.parallel import in_blocks, map_blocks
from estampage.progress import Progress, silent
from estampage.workflows.joins.assemblies import Assembler
from estampage.workflows.joins.library_files import append_pieces, map_library, open_library, update_index
from estampage.workflows.joins.library_rows import MEMBER, ROW, LibraryRows
from estampage.workflows.joins.verdicts import Verdict, read_verdicts
from estampage.workflows.scans import outlines

LIBRARY_FORMAT = 1
SCANS_PER_SAVE = 500


@dataclass(frozen=True, eq=False)
class Prepared:
    """A collection's pieces, ready to search."""

    folder: Path
    roster: LibraryRows
    finder: Finder
    models: JoinModels


def tuned_folder(collection: Collection) -> Path:
    return collection.folder / "models" / "joins"


def collection_models(collection: Collection) -> JoinModels:
    """The models that were tuned on this collection, else the shipped ones."""
    tuned = JoinModels.within(tuned_folder(collection).resolve())
    return tuned if all(path.exists() for path in vars(tuned).values()) else SHIPPED


def library_folder(collection: Collection, models: JoinModels) -> Path:
    name = short_hash(LIBRARY_FORMAT, outlines.SHELF, fingerprint(models.encoder))
    return (collection.cache.folder / f"joins-{name}").resolve()


def prepare(collection: Collection, *, progress: Progress = silent) -> Prepared:
    """Encode new scans and groups, and index them. It returns at once if nothing has changed."""
    models = collection_models(collection)
    folder = library_folder(collection, models)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        joins = [one for one in read_verdicts(collection) if one.status == "accepted" and one.touching]
        revision = short_hash(collection.revision, [(one.subject, one.b_to_a_px) for one in joins])
        roster = LibraryRows.load(folder)
        if str(roster.revision) != revision:
            scans = _sources(collection)
            _add_scans(collection, folder, roster, scans, models, progress)
            groups = _add_groups(collection, folder, roster, scans, joins, models)
            progress("Indexing edges", 0, 1)
            update_index(folder, map_library(folder, roster))
            _describe(roster, scans, groups)
            roster.revision = np.array(revision)
            roster.save(folder)
            progress("Indexing edges", 1, 1)
        return Prepared(folder, *open_library(folder, str(roster.token), int(roster.epoch)), models)


def _sources(collection: Collection) -> dict[bytes, Scan]:
    """Each scan, under a hash of all that decides its pieces and whom they may meet."""
    edits = {
        (one.kind, one.subject): one.value
        for kind in ("outline", "rim")
        for one in collection.decisions(kind)
    }
    return {
        short_hash(
            outlines.outline_key(scan),
            [scan.fragment, scan.side, scan.unscaled and scan.batch],
            [edits.get((kind, scan.key)) for kind in ("outline", "rim")],
        ).encode(): scan
        for scan in collection.scans()
    }


def _new_rows(entries: Sequence[tuple[bytes, str, int]]) -> np.ndarray:
    rows = np.zeros(len(entries), ROW)
    rows[["source", "scan", "outline"]] = list(entries)
    return rows


def _add_scans(
    collection: Collection,
    folder: Path,
    roster: LibraryRows,
    scans: dict[bytes, Scan],
    models: JoinModels,
    progress: Progress,
) -> None:
    def encode(source: bytes) -> list[Library]:
        scan = scans[source]
        pieces = cut_pieces(
            outlines.scan_picture(collection, scan).grey,
            scan.dpi,
            outlines.scan_outlines(collection, scan).outlines,
            medium=scan.medium,
            rim_mm=outlines.scan_rim_mm(collection, scan),
        )
        return [Library.of(piece, models.encoder) for piece in pieces]

    known = set(roster.rows["source"].tolist())
    missing, done = [source for source in scans if source not in known], 0
    for block in in_blocks(missing, SCANS_PER_SAVE):
        pieces, entries = [], []
        for source, encoded in zip(block, map_blocks(encode, block), strict=True):
            pieces += encoded
            entries += [(source, scans[source].key, number) for number in range(len(encoded))]
            progress("Encoding edges", done := done + 1, len(missing))
        if pieces:
            append_pieces(folder, roster, pieces, _new_rows(entries))


def _add_groups(
    collection: Collection,
    folder: Path,
    roster: LibraryRows,
    scans: dict[bytes, Scan],
    joins: Sequence[Verdict],
    models: JoinModels,
) -> list[int]:
    """Give each group of touching pieces a row with their combined outline, and return those rows."""
    listed = roster.rows[["source", "scan", "outline"]].tolist()
    singles = {
        (key.decode(), number): row for row, (source, key, number) in enumerate(listed) if source in scans
    }
    rows = {source: row for row, (source, _, _) in enumerate(listed)}
    library = map_library(folder, roster)
    pieces: list[Library] = []
    groups, entries, members = [], [], [roster.members]
    for layout in Assembler(collection).layouts(joins).all():
        placed = [(singles[part], astuple(pose)) for part, pose in layout.items()]
        source = short_hash(placed).encode()
        if source not in rows:
            rows[source] = len(listed) + len(pieces)
            merged = merge_pieces([library.piece(row) for row, _ in placed], list(layout.values()))
            pieces.append(Library.of(merged, models.encoder))
            entries.append((source, next(iter(layout))[0], -1))
            members.append(np.array([(rows[source], *member) for member in placed], MEMBER))
        groups.append(rows[source])
    if pieces:
        roster.members = np.concatenate(members)
        append_pieces(folder, roster, pieces, _new_rows(entries))
    return groups


def _describe(roster: LibraryRows, scans: dict[bytes, Scan], groups: list[int]) -> None:
    """Start an epoch: mark which rows are current, and note what the collection says of each."""
    numbers = {"": 0}

    def numbered(texts: Iterable[str]) -> list[int]:
        return [numbers.setdefault(text, len(numbers)) for text in texts]

    rows = roster.rows
    described = ["fragment", "side", "batch", "book", "traits"]
    current = np.array([source in scans for source in rows["source"].tolist()], bool)
    present = [scans[source] for source in rows["source"][current].tolist()]
    metadata: dict[str, dict[str, str]] = {}
    for scan in present:
        metadata.setdefault(scan.fragment, {}).update(
            (name, text) for name, text in scan.metadata.items() if text
        )
    facts = np.zeros(len(rows), [(name, ROW[name]) for name in described])
    facts[current] = [
        (
            *numbered([scan.fragment, scan.side, f"batch {scan.batch}" if scan.unscaled else ""]),
            *numbered([book_key(scan.book) or book_of(scan.fragment)]),
            numbered(read_traits(metadata[scan.fragment])),
        )
        for scan in present
    ]
    for group in groups:
        members = roster.members["row"][roster.members["group"] == group]
        facts[group] = facts[members[0]]
        facts["side"][group], facts["traits"][group] = (
            facts["side"][members].max(),
            facts["traits"][members].max(axis=0),
        )
        current[members], current[group] = False, True
    rows[described] = facts
    roster.epoch, roster.texts = roster.epoch + 1, np.array(list(numbers))
    rows["since"] = np.where(current, np.where(roster.current, rows["since"], roster.epoch), 0)
