"""The drawings and the real layouts that the sign networks learn from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from estampage.exchange.sign_files import read_signs
from estampage.exchange.tables import read_table
from estampage.parallel import in_blocks, map_blocks
from estampage.signs.catalogue import Sign
from estampage.signs.encoder import Encoder
from estampage.signs.framing import trim
from estampage.signs.matching import unit
from estampage.training.signs import media
from estampage.training.signs.naming import COPIES, LIGATURE_PARTS, Names

SAME_SIGN = 0.68
"""The least cosine at which a class of hand copies takes a drawing's name."""
ROOM_PX = 11
"""How much wider and higher than its strokes a person's box is, at 300 dpi."""
LIGATURE_EXAMPLES, RAREST_LIGATURE = 8, 7


@dataclass(frozen=True, eq=False)
class Drawings:
    """Pictures, their labels, and the shapes from which `media` redraws them."""

    images: Sequence[np.ndarray]
    labels: np.ndarray
    shapes: np.ndarray

    @classmethod
    def of(cls, signs: Sequence[Sign]) -> "Drawings":
        images = [sign.image for sign in signs]
        return cls(images, np.array([sign.label for sign in signs]), np.array([*map(media.shape_of, images)]))


def embed_all(encoder: Encoder, images: Sequence[np.ndarray]) -> np.ndarray:
    return np.vstack(list(map_blocks(partial(encoder.embed, both_ways=False), in_blocks(images, 32))))


def at_most(signs: Sequence[Sign], count: int) -> list[Sign]:
    """Keep up to `count` of each label's signs, spread evenly."""
    by_label = defaultdict(list)
    for sign in signs:
        by_label[sign.label].append(sign)
    return [sign for own in by_label.values() for sign in own[:: 1 + (len(own) - 1) // count]]


def read_named(folder: Path, names: Names) -> list[Sign]:
    """The drawings that have a reading, under their names."""
    with np.load(folder / "oracle-named-copies.npz") as archive:
        signs = list(map(Sign, archive["images"], names.of(archive["readings"].tolist())))
    for collection in ("drawings", "vectors"):
        read = read_signs(folder / f"oracle-{collection}" / "catalogue.csv")
        labels = names.of([sign.label for sign in read], simplified=collection == "drawings")
        signs += [replace(sign, label=label) for sign, label in zip(read, labels, strict=True)]
    return [sign for sign in signs if sign.label]


def read_copies(folder: Path) -> list[Sign]:
    """Tracings of real signs, many of each, under the numbers of their classes."""
    with np.load(folder / "oracle-hand-copies.npz") as archive:
        return [
            Sign(255 - np.pad(one, 4), str(n))
            for one, n in zip(archive["images"], archive["labels"], strict=True)
        ]


def name_copies(copies: Drawings, named: Drawings, encoder: Encoder) -> np.ndarray:
    """Each copy's name, where its class and a named sign are each other's nearest. Otherwise empty."""
    numbers, classes = np.unique(copies.labels, return_inverse=True)
    some = [np.flatnonzero(classes == one)[:: 1 + np.sum(classes == one) // 5] for one in range(len(numbers))]
    centres = unit(np.array([encoder.embed([copies.images[i] for i in own]).sum(axis=0) for own in some]))
    cosines, names = centres @ embed_all(encoder, named.images).T, np.unique(named.labels)
    likeness = np.column_stack([cosines[:, named.labels == name].max(axis=1) for name in names])
    given = np.isin(numbers, list(COPIES))
    likeness[given] = [names == COPIES[number] for number in numbers[given]]
    nearest, back = likeness.argmax(axis=1), likeness.argmax(axis=0)
    found = {
        numbers[number]: names[name]
        for number, name in enumerate(nearest)
        if back[name] == number and likeness[number, name] > SAME_SIGN
    }
    return np.array(
        [(COPIES[number] if number in COPIES else found.get(number, "")) for number in copies.labels]
    )


def compose_ligatures(signs: Sequence[Sign], names: Names, rng: np.random.Generator) -> list[Sign]:
    """Make up the ligatures that the transcriptions use and no drawing shows, such as 十二月 and 祖乙."""
    drawn = defaultdict(list)
    for sign in signs:
        drawn[sign.label].append(sign.image)
    made = []
    for label, count in names.frequency.items():
        parts = [drawn.get(LIGATURE_PARTS.get(part, part), []) for part in label]
        if len(label) > 1 and count >= RAREST_LIGATURE and label not in drawn and all(parts):
            for _ in range(LIGATURE_EXAMPLES):
                made.append(Sign(_joined([part[rng.integers(len(part))] for part in parts], rng), label))
    return made


def _joined(parts: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A flat part mostly stands over what follows it, and any other beside it."""
    whole = trim(parts[-1])
    for part in map(trim, parts[-2::-1]):
        over = part.shape[1] > 1.1 * part.shape[0] and rng.random() < 0.7
        part, whole = (part.T, whole.T) if over else (part, whole)
        length = min(len(whole), round(len(whole) * rng.uniform(0.6, 1.2)))
        part = cv2.resize(part, (max(2, part.shape[1] * length // len(part)), length))
        above = int(rng.integers(len(whole) - length + 1))
        whole = np.hstack(
            [np.pad(part, ((above, len(whole) - length - above), (0, 0)), constant_values=255), whole]
        )
        whole = np.ascontiguousarray(whole.T) if over else whole
    return np.pad(whole, 4, constant_values=255)


def read_layouts(path: Path) -> list[tuple[np.ndarray, list[str]]]:
    """For each bone, the middle and size of each sign's strokes (x, y, width, height), and the labels."""
    bones = defaultdict(list)
    for row in read_table(path, required=("fragment", "label", "x1", "y1", "x2", "y2")):
        x1, y1, x2, y2 = (float(row[side]) for side in ("x1", "y1", "x2", "y2"))
        place = [(x1 + x2) / 2, (y1 + y2) / 2, max(x2 - x1 - ROOM_PX, 4), max(y2 - y1 - ROOM_PX, 4)]
        if row["label"] != "?":
            bones[row["fragment"]].append((place, row["label"]))
    return [(np.array([place for place, _ in bone]), [label for _, label in bone]) for bone in bones.values()]
