"""What a collection holds: scans, and the fragments that they show."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import PureWindowsPath

from estampage.imaging.geometry import MM_PER_INCH
from estampage.names import SIDE_SIGNS, Side


@dataclass(frozen=True)
class Scan:
    """One picture of one side of a fragment. Its pixels are those of the whole upright page."""

    key: str
    """Never changes. Decisions are about keys, so they survive renaming and merging."""
    fragment: str
    original: str
    """The stored file's name: its SHA-256 and its suffix."""
    file: str
    """The file as the user named it."""
    dpi: float
    dpi_source: str = "assumed"
    """`table`, `option`, `tag`, `page`, `manifest`, `person` or `assumed`."""
    side: Side = ""
    medium: str = "rubbing"
    """`rubbing`, `copy` or `photograph`."""
    page: int = 0
    region_px: tuple[int, int, int, int] | None = None
    """The piece's box (x1, y1, x2, y2), where a page was split."""
    book: str = ""
    batch: str = ""
    """Shared by the scans that were added together."""
    origin: str = ""
    """Shared by the scans of one folder, page or manifest. A bare number means one thing only there."""
    aliases: tuple[str, ...] = ()
    metadata: dict[str, str] = field(default_factory=dict)
    removed: bool = False

    @property
    def mm_per_px(self) -> float:
        return MM_PER_INCH / self.dpi

    @property
    def unscaled(self) -> bool:
        """A photograph has no natural size, so an assumed scale holds only within its batch."""
        return self.medium == "photograph" and self.dpi_source == "assumed"

    @property
    def label(self) -> str:
        """The id and side, as in a caption."""
        return self.fragment + SIDE_SIGNS[self.side]

    @property
    def file_name(self) -> str:
        """The file's name without its folders."""
        return PureWindowsPath(self.file).name

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str, **edits: object) -> "Scan":
        fields = json.loads(text) | edits
        fields["aliases"] = tuple(fields["aliases"])
        fields["region_px"] = fields["region_px"] and tuple(fields["region_px"])
        return cls(**fields)


@dataclass(frozen=True)
class Fragment:
    """One physical piece: all the scans that carry one id."""

    id: str
    scans: tuple[Scan, ...]

    @property
    def aliases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(alias for scan in self.scans for alias in scan.aliases))

    @property
    def metadata(self) -> dict[str, str]:
        return {name: value for scan in self.scans for name, value in scan.metadata.items() if value}


def scan_key(original: str, page: int = 0, region_px: tuple[int, ...] | None = None, copy: int = 0) -> str:
    """The same for the same picture in anyone's collection. `copy` parts identical files with other ids."""
    identity = json.dumps([original.partition(".")[0], page, region_px, copy])
    return hashlib.sha256(identity.encode()).hexdigest()[:16]
