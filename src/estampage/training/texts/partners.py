"""Fit the weights by which texts speak for one bone, on single bones that are parted in two."""

from collections.abc import Mapping, Sequence

import numpy as np

from estampage.texts.corpus import Corpus, Line
from estampage.texts.language import Language
from estampage.texts.partners import PAIRS_AT_ONCE, PartnerTexts
from estampage.training.texts.material import Bone

Text = Sequence[Sequence[str]]
"""The labels of each inscription."""
RIVALS = 100
FEWEST_SIGNS = 4
TRUST_IN_PARTING = 0.5
"""Fitted rankers find fewer published joins than plain shared wording does, so the other measures are
trusted only so far. Parted bones lose little by it."""
LENGTH_WEIGHT = -0.3
"""Not fitted, since halves are shorter than the pieces that really join."""


def parted(text: Text, layout: Bone | None, rng: np.random.Generator) -> list[Text]:
    """Part a bone between its inscriptions or, given a layout, through them, unless a half is too short."""
    if layout is None:
        order = rng.permutation(len(text))
        halves: list[Text] = [[text[place] for place in order[side::2]] for side in (0, 1)]
    else:
        middles = (layout.boxes_px[:, :2] + layout.boxes_px[:, 2:]) @ [0.5, 0.5j]
        across = (middles / np.exp(2j * np.pi * rng.random())).real
        sides = across > np.quantile(across, rng.uniform(0.35, 0.65))
        labels = (np.where(sides == side, layout.labels, "?") for side in (0, 1))
        numbers = np.unique(layout.inscriptions)
        halves = [[list(own[layout.inscriptions == number]) for number in numbers] for own in labels]
    legible = (sum(label != "?" for line in half for label in line) for half in halves)
    return halves if min(legible) >= FEWEST_SIGNS else []


def parted_corpus(
    texts: Mapping[str, Text], layouts: Mapping[str, Bone], to_part: Sequence[str], rng: np.random.Generator
) -> tuple[Corpus, int]:
    """Make a corpus whose first pieces are halves, two by two, and count them. The other bones stay whole."""
    halves, whole = list[Text](), dict(texts)
    for name in to_part:
        through = parted(texts[name], layouts[name], rng) if name in layouts and rng.random() < 0.5 else []
        if own := through or parted(texts[name], None, rng):
            halves += own
            del whole[name]
    return Corpus.of([Line(" ".join(line)) for line in text] for text in [*halves, *whole.values()]), len(
        halves
    )


def fit_partners(texts: Mapping[str, Text], layouts: Mapping[str, Bone], seed: int = 0) -> dict[str, float]:
    """Fit a weight to each measure, so that their sum is about a log likelihood ratio.

    Half of the bones are parted at a time, and compared through a language model of the other half.
    """
    from scipy.optimize import brentq
    from scipy.special import expit
    from sklearn.linear_model import LogisticRegression

    rng, rows, truths = np.random.default_rng(seed), [], []
    names = rng.permutation(sorted(texts)).tolist()
    for own, others in ((names[::2], names[1::2]), (names[1::2], names[::2])):
        corpus, count = parted_corpus(texts, layouts, own, rng)
        compared = PartnerTexts(corpus, Language.count(texts[name] for name in others), {})
        a = np.repeat(np.arange(0, count, 2), RIVALS + 1)
        b = (a + 1 + (np.arange(len(a)) % (RIVALS + 1) > 0) * rng.integers(1, count - 1, len(a))) % count
        for start in range(0, len(a), PAIRS_AT_ONCE):
            measures = compared.measures(a[start : start + PAIRS_AT_ONCE], b[start : start + PAIRS_AT_ONCE])
            rows.append(np.column_stack(list(measures.values())))
        truths.append(b == a + 1)
    table, truth = np.vstack(rows), np.concatenate(truths)
    fitted = (
        LogisticRegression(C=10, fit_intercept=False, solver="newton-cholesky").fit(table, truth).coef_[0]
    )
    weights = dict(zip(measures, fitted * TRUST_IN_PARTING, strict=True))
    weights |= {
        "constant": 0,
        "length": LENGTH_WEIGHT,
        "shared_runs": weights["shared_runs"] / TRUST_IN_PARTING,
    }
    odds = table @ list(weights.values())
    weights["constant"] = brentq(lambda shift: expit(odds + shift).sum() - truth.sum(), -30, 30) + np.log(
        RIVALS
    )
    return {name: round(float(weight), 3) for name, weight in weights.items()}
