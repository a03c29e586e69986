"""The labelled layouts and the sentences that the models of texts learn from."""

import csv
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.texts.language import Language

FOLDS = 8
HELD_OUT = 0
"""No network learns from this fold, so that settings can be chosen on it."""
MM_PER_PX = 25.4 / 300


@dataclass(frozen=True, eq=False)
class Bone:
    """A bone's signs, inscription by inscription in reading order."""

    name: str
    boxes_px: np.ndarray
    labels: np.ndarray
    inscriptions: np.ndarray
    """The number of each sign's inscription."""


def fold_of(name: str) -> int:
    """Which part of the corpus a bone is in."""
    return zlib.crc32(name.encode()) % FOLDS


def read_bones(path: Path) -> list[Bone]:
    """From a table with fragment, label, x1, y1, x2, y2, inscription and position."""
    rows = defaultdict(list)
    for row in sorted(_rows(path), key=lambda row: (int(row["inscription"]), int(row["position"]))):
        rows[row["fragment"]].append(row)
    return [
        Bone(
            name,
            np.array([[float(row[corner]) for corner in ("x1", "y1", "x2", "y2")] for row in signs]),
            np.array([row["label"] for row in signs], object),
            np.array([int(row["inscription"]) for row in signs]),
        )
        for name, signs in sorted(rows.items())
    ]


def read_sentences(path: Path) -> dict[str, list[list[str]]]:
    """Each bone's inscriptions, from a table with fragment and text, whose signs are parted by spaces."""
    texts = defaultdict(list)
    for row in _rows(path):
        texts[row["fragment"]].append(row["text"].split())
    return texts


def languages(sentences: dict[str, list[list[str]]]) -> list[Language]:
    """For each fold a model that has not seen it, with the vocabulary of the whole corpus.

    A network must learn from these, or it would trust the language model too far.
    """
    whole = Language.count(sentences.values())
    others = ([bone for name, bone in sentences.items() if fold_of(name) != fold] for fold in range(FOLDS))
    return [Language.count(bones, whole.codes) for bones in others]


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
