"""The yardstick: real seams whose two sides come from two rubbings. No network learns from them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from estampage.exchange.tables import write_table
from estampage.imaging.simulate import Print
from estampage.imaging.simulate.lines import Sheet
from estampage.training.joins.material import Bone, Placed, contacts, piece_of
from estampage.training.joins.plates import PLATE_PX_PER_MM, PLATES_DPI, RubbedTwice, cut_sheets

STRAYS = 250
STRAYS_FROM_EACH_PLATE = 12


@dataclass(frozen=True, eq=False)
class Scanned:
    """A piece of a shell, with the scan that it was outlined in."""

    scan: Print
    placed: Placed


def _outlined(prints: Sequence[Print], sheet: int) -> list[Scanned]:
    """Outline each print as a user's scan would be."""
    pieces = ((one, piece_of(one.grey, one.dpi)) for one in prints)
    return [Scanned(one, Placed(piece, one.to_slab, sheet)) for one, piece in pieces if piece]


def cut_shell(shell: RubbedTwice, rng: np.random.Generator) -> list[Scanned]:
    """Cut a shell into pieces, each of them once from either rubbing."""
    first, second = cut_sheets(shell.first.ink, [shell.first, shell.second], rng)
    return [*_outlined(first, 1), *_outlined(second, 2)]


def cut_strays(plates: Sequence[np.ndarray], rng: np.random.Generator) -> list[Scanned]:
    """Cut pieces from other plates in the same way, and keep some of which no two touch."""
    strays: list[Scanned] = []
    for number in rng.permutation(len(plates)):
        (prints,) = cut_sheets(plates[number], [Sheet.unstretched(plates[number])], rng)
        kept: list[Scanned] = []
        for one in _outlined([prints[place] for place in rng.permutation(len(prints))], 0):
            if len(kept) < STRAYS_FROM_EACH_PLATE and not any(
                contacts([one.placed, other.placed]) for other in kept
            ):
                kept.append(one)
        if len(strays := [*strays, *kept]) >= STRAYS:
            break
    return strays


def deal_sheets(shell: Sequence[Scanned], rng: np.random.Generator) -> list[list[Scanned]]:
    """Deal a shell's pieces into two sets, each with every piece once, and most seams between two sheets."""
    labels = sorted({one.scan.label for one in shell})
    seams_mm = np.zeros((256, 256))
    for a, b, facing in contacts([one.placed for one in shell]):
        if shell[a].scan.label != shell[b].scan.label:
            seams_mm[shell[a].scan.label, shell[b].scan.label] += min(len(facing), 40)
    sides = rng.choice([-1, 1], 256)
    for label in rng.choice(labels, 20 * len(labels)):
        sides[label] = -1 if (seams_mm[label] + seams_mm[:, label]) @ sides > 0 else 1
    return [
        [one for one in shell if (sides[one.scan.label] > 0) == (one.placed.sheet == sheet)]
        for sheet in (1, 2)
    ]


def as_collection(shell: Sequence[Scanned]) -> Bone:
    """Forget which sheets the pieces came from, so that all neighbours count as joins."""
    return [replace(one.placed, sheet=0) for one in shell]


def write_join_set(folder: Path, shells: dict[str, list[Scanned]], strays: Sequence[Scanned]) -> None:
    """Write pictures, `catalogue.csv` and `joins.csv`.

    A seam within one sheet is listed, so that it is no rival, but with a length of 0, so that it is no query.
    """
    (folder / "images").mkdir(parents=True, exist_ok=True)
    scans = dict.fromkeys(one.scan for own in (*shells.values(), strays) for one in own)
    numbers = np.random.default_rng(0).permutation(len(scans))
    ids = {scan: f"p{number:04}" for scan, number in zip(scans, numbers, strict=True)}
    for scan, id_ in ids.items():
        Image.fromarray(scan.grey).save(folder / f"images/{id_}.jpg", quality=90)
    listed = [[f"images/{id_}.jpg", id_, PLATES_DPI] for id_ in sorted(ids.values())]
    write_table(folder / "catalogue.csv", ["file", "id", "dpi"], listed)

    joins = []
    for name, shell in shells.items():
        for first, second, facing in contacts(as_collection(shell)):
            a, b = shell[first].placed, shell[second].placed
            b_to_a = (a.pose.inverse() @ b.pose).to_pixels(1 / PLATE_PX_PER_MM, 1 / PLATE_PX_PER_MM)
            along = facing[np.linspace(0, len(facing) - 1, 9).astype(int), 0].astype(int)
            seam_px = (a.piece.ring_mm[along].astype(float) * PLATE_PX_PER_MM).round(1).tolist()
            seam_mm = len(facing) * (a.sheet != b.sheet)
            pair = ids[shell[first].scan], ids[shell[second].scan]
            if pair[0] != pair[1]:  # A hole may come near the edge of its own piece.
                joins.append(
                    [*pair, name, seam_mm, json.dumps(np.round(b_to_a, 5).tolist()), json.dumps(seam_px)]
                )
    write_table(folder / "joins.csv", ["a", "b", "source", "seam_mm", "b_to_a", "seam_in_a"], joins)
