"""Reading one line of print, with the recogniser that RapidOCR's wheel holds.

The network is opened by its path, so nothing is downloaded. It is run directly because RapidOCR's own call
pads every line to 320 pixels, takes most of a second to import, and keeps back each character's probability.
"""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.models import open_network

MODEL = "PP-OCRv6_rec_small.onnx"
LINE_HEIGHT_PX = 48


@dataclass(frozen=True, eq=False)
class Recognised:
    text: str
    sureness: np.ndarray
    """The probability of each character."""
    steps: np.ndarray
    """At which step along the line each character was seen."""
    chances: np.ndarray
    """(steps, characters): the network's whole answer."""

    def chance_at(self, character: int, choices: str) -> float:
        """How likely a character of the text is to be any of `choices`."""
        return float(self.chances[self.steps[character], _columns(choices)].sum())

    def chance_after(self, character: int, choices: str) -> float:
        """How likely any of `choices` is to stand somewhere after a character of the text."""
        return float(self.chances[self.steps[character] + 1 :, _columns(choices)].sum(axis=1).max(initial=0))


def recognise(line: np.ndarray) -> Recognised:
    """Read a uint8 picture of one level line, dark on light."""
    width = max(16, round(line.shape[1] * LINE_HEIGHT_PX / line.shape[0] / 8) * 8)
    how = cv2.INTER_AREA if line.shape[0] > LINE_HEIGHT_PX else cv2.INTER_CUBIC
    pixels = cv2.resize(line, (width, LINE_HEIGHT_PX), interpolation=how) / np.float32(127.5) - 1
    chances = _network().run(None, {"x": np.repeat(pixels[None, None], 3, axis=1)})[0][0]
    best = chances.argmax(axis=1)
    # Steps that repeat a character show it once, and character 0 is the blank between two.
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    sureness, seen = np.maximum.reduceat(chances.max(axis=1), starts), best[starts] > 0
    text = "".join(_alphabet()[number] for number in best[starts[seen]])
    return Recognised(text, sureness[seen], starts[seen], chances)


def _network() -> Any:
    package = find_spec("rapidocr")
    path = package and package.origin and Path(package.origin).parent / "models" / MODEL
    if not path or not path.exists():
        raise EstampageError(
            tr(
                "Numbers cannot be read without RapidOCR's model {name}. Install Estampage again.",
                name=MODEL,
            )
        )
    return open_network(path)


@cache
def _alphabet() -> list[str]:
    characters = _network().get_modelmeta().custom_metadata_map["character"].splitlines()
    return ["", *(character[:1] for character in characters), " "]


@cache
def _columns(characters: str) -> list[int]:
    return [_alphabet().index(one) for one in characters]
