"""Decisions about the signs on a scan, and the catalogue that they are read with."""

from typing import Annotated, Any, NotRequired

from annotated_types import Len
from typing_extensions import TypedDict

from estampage.collection.kinds.kind import Kind, Number, Ring
from estampage.messages import tr_later


class SignValue(TypedDict):
    polygon_px: Ring
    label: str
    deleted: bool
    found_px: tuple[Number, Number, Number, Number] | None
    """Where the detector found it, if it did."""


class CatalogueValue(TypedDict):
    name: str
    archive: str
    model: str
    context: bool
    order: str
    oracle: NotRequired[bool]
    corpus: NotRequired[str]
    corpus_name: NotRequired[str]
    method: NotRequired[str]
    options: NotRequired[list[tuple[str, bool | int | float]]]
    alpha: NotRequired[float | None]


SIGN = Kind[SignValue]("sign", tr_later("sign"), SignValue, "scan")
"""The subject's item is the sign's id."""
SIGN_ORDER = Kind[list[list[str]]]("sign order", tr_later("reading order"), list[list[str]], "scan")
"""The inscriptions that a person made, each as its signs' ids in reading order."""
SIGN_CATALOGUE = Kind[CatalogueValue](
    "sign catalogue", tr_later("sign catalogue"), CatalogueValue, "collection", shared=False
)
"""The subject is `scan KEY`, `book KEY`, or empty for every other scan."""

_Signs = Annotated[list[Annotated[str, Len(1)]], Len(1)]
VARIANTS = Kind[list[str]]("variants", tr_later("variant spellings"), _Signs, "collection")
"""Signs that searches take for one word. The subject is their keys."""

KINDS: tuple[Kind[Any], ...] = (SIGN, SIGN_ORDER, SIGN_CATALOGUE, VARIANTS)
