"""The public data that the shipped networks learn from, and what they can label in it for themselves."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from estampage.exchange.sign_files import read_corpus, read_signs
from estampage.imaging.opening import find_pictures, open_picture
from estampage.names import fold
from estampage.progress import silent
from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.detection import detect_at
from estampage.signs.encoder import Encoder, unit
from estampage.training.signs import grounds, media
from estampage.training.signs.detector import Boxed

SURE_BOX, DOUBTFUL_BOX = 0.52, 0.33
SAME_SIGN = 0.64
SURE_LABEL, SURE_LEAD = 0.58, 0.06


@dataclass(frozen=True)
class Drawings:
    images: list[np.ndarray]
    labels: np.ndarray
    shapes: np.ndarray

    @classmethod
    def of(cls, signs: list[Sign]) -> "Drawings":
        images = [sign.image for sign in signs]
        return cls(
            images, np.array([fold(sign.label) for sign in signs]), np.array([*map(media.shape_of, images)])
        )

    def centres(self, encoder: Encoder) -> tuple[np.ndarray, np.ndarray]:
        """The labels, and the mean direction of up to five examples of each."""
        labels = np.unique(self.labels)
        examples = ([self.images[i] for i in np.flatnonzero(self.labels == label)[:5]] for label in labels)
        return labels, unit(np.array([encoder.embed(images).sum(axis=0) for images in examples]))


@dataclass(frozen=True)
class Material:
    copies: Drawings
    """Many hands' versions of each sign, numbered."""
    named: Drawings
    """One or two clean drawings of each sign, with its modern reading."""
    egyptian: Drawings
    rubbings: list[grounds.Ground]
    frequency: Counter[str]


def load_material(data: Path) -> Material:
    """Leaves out every rubbing that a test of signs was cut from."""
    signs, rng = data / "signs", np.random.default_rng(0)
    with np.load(signs / "oracle-hand-copies.npz") as archive:
        copies = [
            Sign(np.pad(image, 4), str(n))
            for image, n in zip(archive["images"], archive["labels"], strict=True)
        ]
    named = [
        s for name in ("drawings", "vectors") for s in read_signs(signs / f"oracle-{name}" / "catalogue.csv")
    ]
    tested = ("h05", *(path.stem[:6] for path in find_pictures(data / "boxes")))
    pages = (
        open_picture(path).grey
        for path in find_pictures(data / "rubbings")
        if not path.stem.startswith(tested)
    )
    halved = (cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for page in pages)
    return Material(
        Drawings.of(copies),
        Drawings.of(named),
        Drawings.of(read_signs(signs / "fonts" / "NewGardinerSMP.ttf")),
        [ground for page in halved if page.size <= 400_000 and (ground := grounds.wipe(page, rng))],
        Counter(word for line in read_corpus(signs / "oracle-corpus.txt") for word in line.split()),
    )


def _grey(ground: grounds.Ground) -> np.ndarray:
    return (30 + 200 * ground.original).clip(0, 255).astype(np.uint8)


def box_rubbings(rubbings: list[grounds.Ground], detector: Path) -> list[Boxed]:
    found = (detect_at(_grey(ground), 1.0, detector) for ground in rubbings)
    return [
        Boxed(
            ground,
            one.boxes_px[sure := one.confidences > SURE_BOX],
            one.boxes_px[~sure & (one.confidences > DOUBTFUL_BOX)],
        )
        for ground, one in zip(rubbings, found, strict=True)
    ]


def name_copies(material: Material, encoder: Encoder) -> dict[str, str]:
    """The reading of each numbered sign, where it and a named sign are each other's nearest."""
    (numbers, copies), (names, named) = material.copies.centres(encoder), material.named.centres(encoder)
    likeness = copies @ named.T
    back = likeness.argmax(axis=0)
    return {
        numbers[number]: names[name]
        for number, name in enumerate(likeness.argmax(axis=1))
        if back[name] == number and likeness[number, name] > SAME_SIGN
    }


def label_real_signs(boxed: list[Boxed], named: Drawings, encoder: Encoder) -> list[Sign]:
    """Real signs that the encoder is sure of when closely boxed, each then cut out loosely several times."""
    rng, signs = np.random.default_rng(0), []
    catalogue = Catalogue(tuple(map(Sign, named.images, named.labels)))
    vectors = encoder.index(catalogue, silent)["vectors"]
    for page in (page for page in boxed if len(page.boxes)):
        grey = _grey(page.ground)

        def cut(box: np.ndarray, spare: np.ndarray | float, grey: np.ndarray = grey) -> np.ndarray:
            reach = np.array([-1, -1, 1, 1]) * spare * (box[2:] - box[:2]).mean()
            x1, y1, x2, y2 = (box + reach).round().astype(int).clip(0)
            return grey[y1:y2, x1:x2].copy()

        distances, _ = catalogue.nearest_examples(
            1 - encoder.embed([cut(b, 0) for b in page.boxes]) @ vectors.T
        )
        for box, row in zip(page.boxes, distances, strict=True):
            best, second = np.sort(row)[:2]
            if best < 1 - SURE_LABEL and second - best > SURE_LEAD:
                label = catalogue.labels[row.argmin()]
                signs += [Sign(cut(box, rng.uniform(0, most, 4)), label) for most in (0.05, 0.15, 0.25, 0.35)]
    return signs
