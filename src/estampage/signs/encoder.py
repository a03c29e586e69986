"""The default method: a network that sees a rubbing, a photograph and a drawing of one sign as alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.models import fingerprint, open_network, shipped
from estampage.progress import Progress
from estampage.signs import details
from estampage.signs.catalogue import Catalogue
from estampage.signs.classes import CLASSES, load_classes
from estampage.signs.framing import FRAME_PX, frame, is_drawing, middle
from estampage.signs.matching import Index, Matches, describe_catalogue, unit

MODEL = shipped("sign_encoder.onnx")
QUICK_MODEL = shipped("sign_encoder_quick.onnx")
"""The same network in 8 bits, for the signs of whole scans. Its vectors are nearly those of `MODEL`."""
EMBEDDING = 256
# Scores go by the logarithm of distance, so that a near twin leads by more than context can overturn.
SHARPNESS, DETAIL_SHARPNESS = 12.0, 30.0
CLOSEST = 0.05
FAMILIAR = 0.48  # the least cosine to some sign of the catalogue
HANDICAP = 0.08
SHRINKAGE = 3.0
CENTRE_WEIGHT = 0.65
CLASS_WEIGHT, FEW_EXAMPLES = 0.65, 8
SAME_SCRIPT = 0.55


def _centres(vectors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    centres = np.zeros((classes.max() + 1, vectors.shape[1]), np.float32)
    np.add.at(centres, classes, vectors / np.bincount(classes)[classes, None])
    return centres


def whitening_within(vectors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A matrix that shrinks the directions in which the vectors of one class differ."""
    centres = _centres(vectors, classes)
    deviations, spare = vectors - centres[classes], len(vectors) - len(centres)
    variances, axes = np.linalg.eigh(deviations.T @ deviations)
    shrinkage = (SHRINKAGE + len(axes) / max(spare, 1)) * variances.mean()
    return (axes / np.sqrt(variances + shrinkage + 1e-6)).astype(np.float32)


@dataclass(frozen=True)
class Encoder:
    """`model` is the shipped network, or one from `estampage train signs`."""

    model: Path = MODEL

    def __post_init__(self) -> None:
        if open_network(self.model).get_inputs()[0].shape[1:] != [1, FRAME_PX, FRAME_PX]:
            raise EstampageError(tr("{path} is not a sign encoder.", path=self.model))

    @property
    def key(self) -> str:
        return " ".join(["encoder", *map(fingerprint, (self.model, CLASSES, details.NETWORK))])

    def embed(self, images: Sequence[np.ndarray], *, both_ways: bool = True) -> np.ndarray:
        """A unit vector for each picture: with `both_ways`, the mean of its own and its mirror image's."""
        if not len(images):
            return np.empty((0, EMBEDDING), np.float32)
        frames = np.array([frame(image) for image in images])[:, None]
        views = np.concatenate([frames, frames[..., ::-1]]) if both_ways else frames
        vectors = open_network(self.model).run(None, {"input": views})[0]
        return unit(vectors.reshape(-1, len(frames), EMBEDDING).sum(axis=0))

    def index(self, catalogue: Catalogue, progress: Progress) -> Index:
        """Where labels have several examples, the ways in which those differ are learnt to count for less.

        The shipped encoder also links oracle-bone labels to the shipped classes, and describes the details of
        intricate drawings. A tuned one is used alone.
        """
        vectors, classes = np.array(describe_catalogue(catalogue, self.embed, progress)), catalogue.classes
        centres, whitening = _centres(vectors, classes), whitening_within(vectors, classes)
        index = {
            "vectors": vectors,
            "whitening": whitening,
            "signs": unit(vectors @ whitening),
            "centres": unit(centres @ whitening),
        }
        if fingerprint(self.model) == fingerprint(MODEL):
            index |= _link_classes(catalogue.labels, centres)
            index |= details.index_details(catalogue, progress) if details.is_intricate(catalogue) else {}
        return index

    def match(self, catalogue: Catalogue, index: Index, images: Sequence[np.ndarray]) -> Matches:
        """A label with many examples is judged by its centre too, and one with few by its shipped class."""
        # Boxes are often loose, so each query is also looked at from closer, with a handicap.
        views = np.array([self.embed(images), self.embed([middle(image) for image in images])])
        whitened, counts = unit(views @ index["whitening"]), np.bincount(catalogue.classes)
        to_signs, to_centres = (_best_view(whitened @ index[name].T) for name in ("signs", "centres"))
        distances, examples = catalogue.nearest_examples(to_signs)
        distances = _pulled(distances, to_centres, CENTRE_WEIGHT * (counts - 1) / (counts + 1))
        if (links := index.get("links")) is not None:
            to_classes = _best_view(np.array([load_classes().likeness(view)[:, links] for view in views]))
            weights = CLASS_WEIGHT * (links >= 0) * np.minimum(1, FEW_EXAMPLES / counts)
            distances = _pulled(distances, to_classes, weights)
        scores = -SHARPNESS * np.log(distances + CLOSEST)
        if "cells" in index and (drawn := [row for row, image in enumerate(images) if is_drawing(image)]):
            to_signs = details.detail_distances(index, [images[row] for row in drawn])
            distances[drawn], examples[drawn] = catalogue.nearest_examples(to_signs)
            scores[drawn] = -DETAIL_SHARPNESS * np.log(distances[drawn] + CLOSEST)
        unfamiliar = (views @ index["vectors"].T).max(axis=(0, 2)) < FAMILIAR
        return Matches(scores, distances, examples, unfamiliar)


def _best_view(cosines: np.ndarray) -> np.ndarray:
    return np.minimum(1 - cosines[0], 1 - cosines[1] + HANDICAP).clip(0)


def _pulled(distances: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Part of the way to `others`, but at most doubled, so that the twin of a rare variant stays close."""
    return distances + np.minimum(weights * (others - distances), distances)


def _link_classes(labels: Sequence[str], centres: np.ndarray) -> Index:
    """Each label's shipped class. There are no links if the pictures show that this is another script."""
    classes = load_classes()
    links = classes.find(labels)
    linked = np.flatnonzero(links >= 0)
    likeness = classes.likeness(centres[linked])[np.arange(len(linked)), links[linked]]
    return {"links": links} if len(linked) and np.median(likeness) >= SAME_SCRIPT else {}
