"""The shipped model of script groups: the wording, the forms, the size and the cut, added up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from estampage.properties.clues import Clues, Writing
from estampage.properties.dating import FORMS_MODEL, TEXTS_MODEL
from estampage.properties.dating.cues import Cue
from estampage.properties.dating.cut import CutModel
from estampage.properties.dating.forms import FormModel
from estampage.properties.dating.groups import GROUPS
from estampage.properties.dating.size import Size, SizeModel
from estampage.properties.dating.wording import Line, WordingModel, read_line, typed_line

WEIGHTS = {"form": 1.0, "size": 0.8, "cut": 1.0}
"""What each kind of cue from the picture counts for."""
LEAST_BELIEF = 0.3
"""With less belief than this in all its known signs together, a piece counts as blank."""


@dataclass(frozen=True, eq=False)
class DatingModel:
    aliases: Mapping[str, str]
    """Other spellings of signs, as `sign_key`s."""
    typed: WordingModel
    drafted: WordingModel
    """It has learnt to distrust what the machine often misreads."""
    size: SizeModel
    forms: FormModel
    cut: CutModel

    def scores(self, writing: Writing, *, with_size: bool = True) -> np.ndarray | None:
        """Return the log probability of each of `GROUPS`, but for a constant. None if nothing is legible."""
        texts = self.texts(writing)
        if sum(model.known_belief(lines) for model, lines in texts) < LEAST_BELIEF:
            return None
        base = (self.typed if writing.typed else self.drafted).base
        wording = sum(model.scores(lines) for model, lines in texts)
        picture = sum(cue.scores for cue in self._picture_cues(writing) if with_size or cue.kind != "size")
        return np.asarray(base + wording + picture)

    def cues(self, writing: Writing) -> list[Cue]:
        """List what `scores` rests on."""
        phrases = [cue for model, lines in self.texts(writing) for cue in model.cues(lines)]
        return phrases + self._picture_cues(writing)

    def texts(self, writing: Writing) -> list[tuple[WordingModel, Sequence[Line]]]:
        """Return the typed and the drafted lines, where there are any, each with its model."""
        typed = [typed_line(text, self.aliases) for text in writing.typed]
        drafted = [read_line(signs, self.aliases) for signs in writing.drafted]
        return [(model, lines) for model, lines in ((self.typed, typed), (self.drafted, drafted)) if lines]

    def _picture_cues(self, writing: Writing) -> list[Cue]:
        signs = writing.signs
        cues = [*self.forms.cues(signs), *self.size.cues(signs, writing.sure_scale), *self.cut.cues(signs)]
        return [cue._replace(scores=WEIGHTS[cue.kind] * cue.scores) for cue in cues]


@cache
def load_dating(texts_path: Path = TEXTS_MODEL, forms_path: Path = FORMS_MODEL) -> DatingModel:
    """Load the shipped model, or one that the training recipe wrote."""
    with np.load(texts_path) as texts, np.load(forms_path) as forms:
        typed, drafted = (
            WordingModel(
                texts[f"{name}_runs"].tolist(),
                texts[f"{name}_weights"].astype(np.float32),
                texts[f"{name}_base"],
            )
            for name in ("typed", "drafted")
        )
        tallness = dict(zip(texts["size_signs"].tolist(), texts["size_tallness"].tolist(), strict=True))
        return DatingModel(
            dict(texts["aliases"].tolist()),
            typed,
            drafted,
            SizeModel(tallness, texts["size_means"], texts["size_spreads"]),
            FormModel(forms["signs"].tolist(), forms["names"].tolist(), forms["weights"], forms["usage"]),
            CutModel(forms["cut"]),
        )


_probabilities: WeakKeyDictionary[Writing, np.ndarray | None] = WeakKeyDictionary()


def group_probabilities(writing: Writing) -> np.ndarray | None:
    """Return the probability of each of `GROUPS` by the shipped model. Period and script group share it."""
    if writing not in _probabilities:
        scores = load_dating().scores(writing)
        _probabilities[writing] = None if scores is None else np.exp(scores - np.logaddexp.reduce(scores))
    return _probabilities[writing]


def likely_groups(clues: Clues) -> dict[str, dict[str, float]]:
    """Return `group_probabilities` by name, under the key of each fragment that has any."""
    found = ((key, group_probabilities(writing)) for key, writing in clues.writing.items())
    return {key: dict(zip(GROUPS, own.tolist(), strict=True)) for key, own in found if own is not None}


def scan_sizes(writing: Writing) -> dict[str, Size]:
    """Measure the writing on each of a fragment's scans, by key. A reverse is often written larger."""
    by_scan = defaultdict(list)
    for sign in writing.signs:
        by_scan[sign.excerpt.scan].append(sign)
    return {key: size for key, signs in by_scan.items() if (size := load_dating().size.measure(signs))}
