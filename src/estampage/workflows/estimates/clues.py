"""Fetching the `Clues` of some fragments.

A new clue from the picture is a `Stage` in `CLUE_STAGES`, and a property of both `Clues` and `FragmentClues`
that calls `of_stage`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress, groupby
from typing import Any, TypeVar

import numpy as np

from estampage.cache import Results, Stage
from estampage.collection import Collection, Fragment, Scan
from estampage.errors import EstampageError
from estampage.properties.clues import Excerpt, SeenSign, Writing
from estampage.properties.dating.foreign import are_foreign
from estampage.texts.transcription import split_inscriptions
from estampage.workflows.estimates.requested import has_doubtful_scale, scale_factors, scale_group
from estampage.workflows.estimates.shell_places import SHELL_PLACES
from estampage.workflows.signs.requested import requested_scans
from estampage.workflows.signs.settings import Choices
from estampage.workflows.signs.stages import READING, Reading

Result = TypeVar("Result")

CLUE_STAGES: list[Stage[Any]] = [SHELL_PLACES]
"""What `classify` and `join` compute for every scan that was read, besides the reading."""


def clue_scans(collection: Collection, scans: Sequence[Scan]) -> list[Scan]:
    """Keep those of some scans that give clues: that were read, and as oracle bones."""
    requested, choices = requested_scans(collection), Choices(collection)
    return [scan for scan in scans if scan.key in requested and choices.of(scan).oracle]


class FragmentClues:
    """The `Clues` of some fragments of a collection."""

    def __init__(self, collection: Collection, fragments: Sequence[Fragment]) -> None:
        self._collection, self._fragments = collection, fragments
        self.failed: set[str] = set()
        """The keys of the fragments of which a scan could not be opened."""

    def of_stage(self, stage: Stage[Result]) -> dict[str, list[tuple[Scan, Result]]]:
        """Return a stage's results for the `clue_scans`, under the keys of their fragments."""
        scans = clue_scans(self._collection, [scan for one in self._fragments for scan in one.scans])
        results, found = Results(self._collection, scans, stage), defaultdict(list)
        results.compute()
        for scan, result in results.values(stage):
            if isinstance(result, EstampageError):
                self.failed.add(scan.fragment_key)
            else:
                found[scan.fragment_key].append((scan, result))
        return dict(found)

    @cached_property
    def shell_places(self) -> Mapping[str, np.void]:
        found = {
            key: np.concatenate([places for _, places in own])
            for key, own in self.of_stage(SHELL_PLACES).items()
        }
        return {key: own[own["area_mm2"].argmax()] for key, own in found.items() if own["area_mm2"].any()}

    @cached_property
    def writing(self) -> Mapping[str, Writing]:
        readings, factors, found = self.of_stage(READING), scale_factors(self._collection), {}
        for fragment in self._fragments:
            typed = split_inscriptions(line for side in fragment.sides for line in side.transcription)
            drafted: list[list[SeenSign]] = []
            aligned: list[list[SeenSign]] = []
            own = readings.get(fragment.key, [])
            for scan, reading in own:
                lines = _seen_lines(scan, reading, factors.get(scale_group(scan), 1.0))
                (aligned if fragment.side(scan.side).transcription else drafted).extend(lines)
            if typed or drafted or aligned:
                sure_scale = not any(has_doubtful_scale(scan) for scan, _ in own)
                found[fragment.key] = Writing(typed, drafted, aligned, sure_scale)
        return found

    @cached_property
    def foreign(self) -> set[str]:
        """The keys of the fragments that have no typed text, and whose signs are of another script."""
        untyped = {key: own.signs for key, own in self.writing.items() if not own.typed}
        return set(compress(untyped, are_foreign(list(untyped.values()))))


def _seen_lines(scan: Scan, reading: Reading, scale_factor: float) -> list[list[SeenSign]]:
    """List a reading's signs, inscription by inscription."""
    if not reading.signs:
        return []
    vectors, lines = reading.vectors.reshape(len(reading.signs), -1), list[list[SeenSign]]()
    mm_per_px = 0.0 if scan.unscaled else scan.mm_per_px * scale_factor
    for _, own in groupby(zip(reading.signs, vectors, strict=True), key=lambda one: one[0].line):
        lines.append(line := list[SeenSign]())
        for sign, vector in own:
            box = sign.box_px
            height_mm = 0.0 if sign.broken else (box[3] - box[1]) * mm_per_px
            excerpt = Excerpt(scan.key, box, sign.id)
            line.append(
                SeenSign(sign.label, sign.belief, vector, height_mm, scan.medium == "rubbing", excerpt)
            )
    return lines
