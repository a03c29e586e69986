"""The values of very many fragments as arrays, which a filter or a comparison passes over at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from estampage.properties import PROPERTIES
from estampage.properties.limits import LIKELY, has_values
from estampage.properties.property import Property, Value
from estampage.properties.values import Values

TABULATED = [prop for prop in PROPERTIES if prop.classes]
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class PropertyTable:
    """A row for each fragment, and for each property whose classes can be listed."""

    keys: Sequence[str]
    shares: Mapping[str, np.ndarray]
    """By the key of a property, (fragments, classes) probabilities. They are all 0 where nothing is known."""

    @classmethod
    def of(cls, values: Mapping[str, Values]) -> "PropertyTable":
        """Tabulate the values of some fragments, which are given under their keys."""
        shares = {
            prop.key: _shares(prop, [own.get(prop.name) for own in values.values()]) for prop in TABULATED
        }
        return cls(list(values), shares)

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "PropertyTable":
        """Read what `to_files` made."""
        shares = {
            one.key: np.frombuffer(files[one.key], "<f4").reshape(-1, len(one.classes)) for one in TABULATED
        }
        return cls(files["keys"].decode().splitlines(), shares)

    def to_files(self) -> dict[str, bytes]:
        """Return the contents of a file for the keys, and of one for each property."""
        return {"keys": "\n".join(self.keys).encode()} | {
            key: own.tobytes() for key, own in self.shares.items()
        }

    @staticmethod
    def can_answer(wanted: Sequence[tuple[Property, Value]]) -> bool:
        """Tell whether classes alone decide some limits, and no subgroup or text that is not understood."""
        return all(
            prop in TABULATED and value.understood and not prop.subgroup(value) for prop, value in wanted
        )

    def having(self, wanted: Sequence[tuple[Property, Value]]) -> set[str]:
        """Return the keys of the fragments that pass `has_values`, for limits that it `can_answer`."""
        rows = np.ones(len(self.keys), bool)
        for prop, value in wanted:
            sure = ({prop.name: Value.of({name: 1}, "typed")} for name in prop.classes)
            counted = np.array([has_values(one, [(prop, value)]) for one in sure], np.float32)
            rows &= self.shares[prop.key] @ counted >= LIKELY - _ROUNDING
        return set(map(self.keys.__getitem__, np.flatnonzero(rows).tolist()))

    def rough_log_odds(self, values: Values) -> np.ndarray:
        """Weigh a piece with these values against every fragment, well enough for a shortlist."""
        log_odds = np.zeros(len(self.keys), np.float32)
        for prop in (prop for prop in TABULATED if prop.name in values):
            own = _shares(prop, [values[prop.name]])[0]
            log_odds += np.log1p(self.shares[prop.key] @ (own @ _odds_gained(prop)))
        return log_odds


def _shares(prop: Property, values: Sequence[Value | None]) -> np.ndarray:
    """Lay out some values as (values, classes). Stated ones repeat, so each is read once."""
    numbers: dict[tuple[tuple[str, float], ...], int] = {}
    places = [numbers.setdefault(one.probabilities if one else (), len(numbers)) for one in values]
    distinct = [[own.get(name, 0) for name in prop.classes] for own in map(dict, numbers)]
    return np.array(distinct, "<f4").reshape(-1, len(prop.classes))[places]


@cache
def _odds_gained(prop: Property) -> np.ndarray:
    """Tabulate, for each two classes, one less than the factor by which they make a join likelier."""
    return np.expm1([[prop.log_odds(a, b) for b in prop.classes] for a in prop.classes], dtype=np.float32)
