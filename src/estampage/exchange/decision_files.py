"""The file in which people pass their decisions to each other. What it holds is checked before it is used."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, TypeAdapter, ValidationError

from estampage.errors import EstampageError
from estampage.imaging.scale import DPI_RANGE
from estampage.names import Side

FORMAT = "Estampage decisions"
VERSION = 1

Number = Annotated[float, Field(strict=True, ge=-1e6, le=1e6)]
Point = tuple[Number, Number]
Line = Annotated[list[Point], Field(min_length=2)]
Ring = Annotated[list[Point], Field(min_length=3)]
Matrix = Annotated[list[Number], Field(min_length=6, max_length=6)]


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class SharedScan(_Closed):
    label: str
    file: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    page: int = Field(ge=1, le=10**6)
    region_px: tuple[int, int, int, int] | None


class SharedDecision(_Closed):
    kind: str
    subject: str
    value: Any


class SharedAction(_Closed):
    summary: str
    author: str
    at: str
    note: str
    decisions: list[SharedDecision]


class DecisionFile(_Closed):
    format: str = FORMAT
    version: int = VERSION
    actions: list[SharedAction]
    scans: dict[str, SharedScan]
    """The scans that the decisions name, by key."""


class _Pair(BaseModel):
    a: str
    b: str
    b_to_a: Matrix | None


class _Join(_Pair):
    verdict: Literal["accepted", "known", "rejected", "deferred"]
    touching: StrictBool


class _Duplicate(_Pair):
    verdict: Literal["accepted", "rejected"]
    relation: str


class _Sign(BaseModel):
    polygon_px: Ring
    label: str
    deleted: StrictBool
    found_px: tuple[Number, Number, Number, Number] | None


_VALUES: dict[str, Any] = {
    "join": _Join,
    "duplicate": _Duplicate,
    "outline": Annotated[list[Ring], Field(min_length=1)],
    "rim": list[Line],
    "sign": _Sign,
    "sign order": list[list[str]],
    "scan.fragment": Annotated[str, Field(min_length=1)],
    "scan.side": Side,
    "scan.medium": Literal["rubbing", "copy", "photograph"],
    "scan.dpi": Annotated[float, Field(strict=True, ge=DPI_RANGE[0], le=DPI_RANGE[1])],
    "scan.dpi_source": Literal["table", "option", "tag", "page", "manifest", "person", "assumed"],
    "scan.book": str,
    "scan.aliases": list[str],
    "scan.metadata": dict[str, str],
    "scan.removed": StrictBool,
}
_ADAPTERS = {kind: TypeAdapter(shape) for kind, shape in _VALUES.items()}


def family(kind: str) -> str:
    """Each scan has its own kind for its signs."""
    return "sign" if kind.startswith("sign.") else kind


def is_portable(kind: str) -> bool:
    """Other kinds, such as the choice of a sign catalogue, mean something only in their own collection."""
    return family(kind) in _ADAPTERS


def read_decision_file(path: Path, document: dict[str, Any]) -> DecisionFile:
    if document.get("version") != VERSION:
        raise EstampageError(f"{path} is from a newer Estampage. Upgrade Estampage to import it.")
    where = ""
    try:
        shared = DecisionFile.model_validate(document)
        for action in shared.actions:
            for one in action.decisions:
                where = f"{action.summary}: {one.kind} "
                if is_portable(one.kind):
                    _ADAPTERS[family(one.kind)].validate_python(one.value)
    except ValidationError as error:
        fault = error.errors()[0]
        raise EstampageError(f"{path}: {where}{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
    return shared


def scan_keys(kind: str, subject: str, value: Any) -> list[str]:
    """The scans that a decision is about."""
    if kind in ("join", "duplicate"):
        return [value["a"], value["b"]]
    return [kind.removeprefix("sign.") if family(kind) == "sign" else subject]
