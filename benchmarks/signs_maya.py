"""The Maya path, on distorted signs of a Maya font that no model was trained on. Run by signs.py."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from estampage.exchange.sign_files import read_corpus, read_signs
from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.encoder import Encoder
from estampage.signs.hoosc import Hoosc
from estampage.signs.labels import Lexicon
from estampage.training.signs import media
from estampage.workflows.signs.identify import prepare_identifier


def distorted(image: np.ndarray, rng: np.random.Generator, medium: str = "drawing") -> np.ndarray:
    """Bent and mirrored as by another hand, and then redrawn or carved."""
    return media.picture(media.shape_of(image), medium, np.empty(0), rng, 1.5)


def noisy(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A drawing with gaps, blots and stray lines, like a worn codex."""
    ink = (1 - image / 255) * (media.noise(rng, 14, image.shape) < 1.0)
    stains = np.maximum(media.scratches(image.shape, 3, rng), media.noise(rng, 25, image.shape) > 2.0)
    return (255 - 255 * np.maximum(ink, stains)).astype(np.uint8)


def maya_signs(folder: Path) -> list[Sign]:
    """The font gives one drawing to several keys."""
    return list(
        {sign.image.tobytes(): sign for sign in read_signs(folder / "fonts/MayaFont-Regular.ttf")}.values()
    )


def maya(folder: Path) -> None:
    """The font has no Thompson numbers: its signs stand in for the commonest, and spell real blocks."""
    rng = np.random.default_rng(0)
    font, blocks = maya_signs(folder), read_corpus(folder / "maya-blocks.txt")
    numbers = [f"T{number:04}" for number in range(1, 1400)]
    lexicon = Lexicon(numbers)
    common = Counter(sign[0] for block in blocks for sign in lexicon.signs(block) if sign).most_common(
        len(font)
    )
    stand_in = {
        number: replace(sign, label=numbers[number]) for (number, _), sign in zip(common, font, strict=False)
    }
    catalogue = Catalogue(tuple(stand_in.values()))
    corpus = [block for index, block in enumerate(blocks) if index % 5]
    spelled = [lexicon.signs(block) for block in blocks[::5]]
    truth = [
        replace(stand_in[sign[0]], text=str(index))
        for index, block in enumerate(spelled)
        if all(sign and sign[0] in stand_in for sign in block)
        for sign in block
    ]
    print(f"{len(truth)} queries, {len(catalogue.signs)} signs")
    looks = {
        "redrawn": [distorted(sign.image, rng) for sign in truth],
        "worn": [noisy(distorted(sign.image, rng), rng) for sign in truth],
        "carved": [distorted(sign.image, rng, "photograph") for sign in truth],
    }
    for method in (Encoder(), Hoosc()):
        counted = prepare_identifier(catalogue, method, corpus=corpus)
        ways = {"shape": replace(counted, context=None), "counts": counted}
        ways |= {f"alpha {alpha}": replace(counted, alpha=alpha) for alpha in (0, 0.2)}
        for look, images in looks.items():
            queries = [Sign(image, text=sign.text) for image, sign in zip(images, truth, strict=True)]
            first = {
                way: np.mean(
                    [
                        r.candidates[0].label == s.label
                        for r, s in zip(one.identify(queries), truth, strict=True)
                    ]
                )
                for way, one in ways.items()
            }
            print(
                type(method).__name__,
                look,
                "R@1:",
                ", ".join(f"{way} {share:.2f}" for way, share in first.items()),
            )
