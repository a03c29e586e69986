"""What a collection holds: scans, and the fragments that they show."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any, Literal

from estampage.imaging.geometry import MM_PER_INCH
from estampage.names import SIDE_SIGNS, Side

DpiSource = Literal["table", "option", "tag", "page", "manifest", "person", "book", "assumed"]


@dataclass(frozen=True)
class Scan:
    """One picture of one side of a fragment. Its pixels are those of the whole upright page."""

    key: str
    """Comes from the picture's content, and never changes."""
    fragment: str
    """The present id of its fragment."""
    original: str
    """The stored file's name: its SHA-256 and its suffix."""
    file: str
    """The file as the user named it."""
    dpi: float
    dpi_source: str = "assumed"
    """One of `DpiSource`."""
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
    fragment_key: str = ""
    id_doubt: str = ""
    """A code for what is doubtful about a number that was read from the page, until a person gives the id."""
    id_guess: str = ""
    """What was probably printed there."""
    pdf_scale: float = 0.0
    """The pixels to a PDF unit at which its page was drawn; 0 for the rule of format 1."""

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

    @classmethod
    def from_fields(cls, stored: dict[str, Any]) -> "Scan":
        """A scan from its fields as JSON gives them, with lists for tuples."""
        fields = dict(stored)
        fields["aliases"] = tuple(fields["aliases"])
        fields["region_px"] = fields["region_px"] and tuple(fields["region_px"])
        return cls(**fields)


@dataclass(frozen=True)
class Fragment:
    """One physical piece. Its key never changes; its id and aliases are names for it."""

    id: str
    scans: tuple[Scan, ...]
    key: str = ""
    aliases: tuple[str, ...] = ()
    metadata: dict[str, str] = field(default_factory=dict)
    transcription: tuple[str, ...] = ()
    """Its inscriptions, exactly as they were typed."""
    former_ids: tuple[str, ...] = ()


def fragment_key(first_scan: str, split_at: int | None = None) -> str:
    """The key of a fragment that a scan founds: as it is added, or as it is split off at some `clock`."""
    return f"@{first_scan}" if split_at is None else f"@{first_scan}.{split_at}"


def was_split_off(fragment_key: str) -> bool:
    return "." in fragment_key


def is_fragment_key(key: str) -> bool:
    return key.startswith("@")


def scan_key(original: str, page: int = 0, region_px: tuple[int, ...] | None = None, copy: int = 0) -> str:
    """The same for the same picture in anyone's collection. `copy` parts identical files with other ids."""
    identity = json.dumps([original.partition(".")[0], page, region_px, copy])
    return hashlib.sha256(identity.encode()).hexdigest()[:16]
