"""Learning how large each group writes, from people's boxes around signs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from estampage.properties.clues import Excerpt, SeenSign
from estampage.properties.dating.size import SIGN_SPREAD, SizeModel
from estampage.spelling import sign_key
from estampage.training.periods.material import Text
from estampage.training.texts.material import MM_PER_PX, read_bones

TIGHTER = 0.96
"""The height of the detector's boxes, as a share of people's."""
FEW = 5
"""So many signs or bones of the usual kind are added to each sign's and each group's own."""
LEAST_SPREAD = 0.14
"""Books are not printed and scanned at exactly one scale."""


def read_boxed_signs(path: Path) -> dict[str, list[SeenSign]]:
    """Read each bone's legible signs with their heights."""
    nowhere = Excerpt("", (0, 0, 0, 0))
    return {
        bone.name: [
            SeenSign(label, 1.0, np.empty(0), (box[3] - box[1]) * MM_PER_PX * TIGHTER, True, nowhere)
            for label, box in zip(bone.labels, bone.boxes_px, strict=True)
            if label != "?"
        ]
        for bone in read_bones(path)
    }


def fit_sizes(boxed: Mapping[str, Sequence[SeenSign]], texts: Sequence[Text]) -> SizeModel:
    """Fit each sign's tallness, and each group's mean and spread, on those of the texts that have boxes."""
    groups = {text.name: text.groups for text in texts if boxed.get(text.name)}
    tallness: dict[str, float] = {}
    for _ in range(3):
        model, residuals = SizeModel(tallness, np.empty(0), np.empty(0)), defaultdict(list)
        sizes = {name: size for name in groups if (size := model.measure(boxed[name]))}
        for name, size in sizes.items():
            for sign in boxed[name] if size.signs > 3 else ():
                residuals[sign_key(sign.label)].append(np.log(sign.height_mm) - size.log_mm)
        tallness = {key: sum(own) / (len(own) + FEW) for key, own in residuals.items() if len(own) > 1}
    logs, counts = np.array(list(sizes.values())).T
    shares = np.array([groups[name] for name in sizes])
    means = (logs @ shares + FEW * logs.mean()) / (shares.sum(axis=0) + FEW)
    squares = (logs[:, None] - means) ** 2 - SIGN_SPREAD**2 / counts[:, None]
    variances = ((squares * shares).sum(axis=0) + FEW * logs.var()) / (shares.sum(axis=0) + FEW)
    # A Student distribution is wider than its scale.
    return SizeModel(tallness, means, np.sqrt(np.maximum(0.7 * variances, LEAST_SPREAD**2)))
