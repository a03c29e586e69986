"""Make the shipped sign networks: python -m estampage.training.signs.recipe DATA RESNET18 OUT.

Each learns from simulation first, and then also from real rubbings that the first pair labelled.
"""

import argparse
import copy
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from estampage.signs.catalogue import Sign
from estampage.signs.encoder import Encoder
from estampage.training.signs import grounds
from estampage.training.signs.detector import train_detector
from estampage.training.signs.encoder import Source, blend, train_encoder
from estampage.training.signs.material import (
    Material,
    box_rubbings,
    label_real_signs,
    load_material,
    name_copies,
)
from estampage.training.signs.networks import SignDetector, SignEncoder
from estampage.training.signs.saving import save_network

ON_BONE = {"rubbing": 0.74, "drawing": 0.22, "photograph": 0.04}
ON_WALLS = {"photograph": 0.74, "drawing": 0.21, "rubbing": 0.05}
# The one-consonant signs and their usual variants, which make up much of any Egyptian text.
ALPHABET = (
    "g1 m17 m17a z4 d36 g43 z7 d58 q3 i9 g17 n35 d21 o4 "
    "v28 aa1 f32 o34 s29 n37 n29 v31 w11 x1 v13 d46 i10 e23"
)


def _shares(weights: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.array(weights) / np.sum(weights)


def _by_frequency(labels: np.ndarray, frequency: Counter[str], power: float) -> np.ndarray:
    """Chances that favour common signs, however many examples each has."""
    examples = Counter(labels)
    return _shares([(frequency[label] + 1) ** power / examples[label] for label in labels])


def _alphabetic(material: Material) -> np.ndarray:
    return np.isin(material.egyptian.labels, ALPHABET.split())


def encoder_sources(material: Material, names: dict[str, str], real: Sequence[Sign]) -> list[Source]:
    """`names` lends the hand copies' variants to the named signs; `real` are labelled crops of rubbings."""
    copies, named, egyptian = material.copies, material.named, material.egyptian
    sources = [
        Source("numbers", copies.shapes, copies.labels, 60 if names else 144, ON_BONE),
        Source(
            "names",
            named.shapes,
            named.labels,
            48,
            ON_BONE,
            1.15,
            _by_frequency(named.labels, material.frequency, 0.2),
        ),
        Source(
            "gardiner",
            egyptian.shapes,
            egyptian.labels,
            44 if names else 64,
            ON_WALLS,
            0.7,
            _shares(1 + 4 * _alphabetic(material)),
        ),
    ]
    if names:
        known = np.isin(copies.labels, list(names))
        labels = np.array([names[number] for number in copies.labels[known]])
        sources.append(
            Source(
                "names",
                copies.shapes[known],
                labels,
                72,
                ON_BONE,
                1,
                _by_frequency(labels, material.frequency, 0.3),
            )
        )
    if real:
        labels = np.array([sign.label for sign in real])
        weights = _by_frequency(labels, Counter(labels), 0.6)
        sources.append(Source("names", [sign.image for sign in real], labels, 32, {"own": 1}, 1, weights))
    return sources


def page_shapes(material: Material) -> tuple[np.ndarray, np.ndarray]:
    """Signs for simulated bones and for simulated walls, each about as often as in real texts."""
    rng, named = np.random.default_rng(0), material.named
    common = rng.choice(named.shapes, 7000, p=_by_frequency(named.labels, material.frequency, 0.8))
    cut = np.concatenate([common, rng.choice(material.copies.shapes, 6000)])
    return cut, np.repeat(material.egyptian.shapes, 1 + 39 * _alphabetic(material), axis=0)


def main() -> None:
    from safetensors.torch import load_file

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("resnet18", type=Path, help="model.safetensors of timm/resnet18.a1_in1k")
    parser.add_argument("out", type=Path)
    parser.add_argument("--longer", type=int, default=1, help="train so many times as long")
    options = parser.parse_args()
    encoder_file, detector_file = options.out / "sign_encoder.onnx", options.out / "detector.onnx"
    material = load_material(options.data)
    patches, shapes = (
        grounds.patches(material.rubbings, 6000, np.random.default_rng(0)),
        page_shapes(material),
    )

    encoder, detector = SignEncoder(), SignDetector()
    encoder.start_from(load_file(options.resnet18))
    train_encoder(
        encoder, encoder_sources(material, {}, ()), patches, steps=1900 * options.longer, rate=0.014
    )
    save_network(encoder, encoder_file)
    detector.start_from(encoder.state_dict())
    train_detector(detector, *shapes, material.rubbings, steps=700 * options.longer, rate=0.012)
    save_network(detector, detector_file)

    boxed, first = box_rubbings(material.rubbings, detector_file), Encoder(encoder_file)
    sources = encoder_sources(
        material, name_copies(material, first), label_real_signs(boxed, material.named, first)
    )
    earlier = copy.deepcopy(encoder)
    train_encoder(encoder, sources, patches, steps=770 * options.longer, rate=0.009, seed=1)
    blend(encoder, earlier, 0.4, encoder_sources(material, {}, ()), patches)
    save_network(encoder, encoder_file)
    train_detector(
        detector, *shapes, material.rubbings, boxed, steps=1000 * options.longer, rate=0.008, seed=1
    )
    save_network(detector, detector_file)


if __name__ == "__main__":
    main()
