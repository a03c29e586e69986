"""What a collection holds: scans, and the fragments that they show."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any, Literal

from estampage.imaging.geometry import MM_PER_INCH
from estampage.messages import tr
from estampage.names import SIDE_SIGNS, Side, identity_key, side_or_obverse

DpiSource = Literal["table", "option", "tag", "page", "manifest", "ruler", "person", "book", "assumed"]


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
    """A code for what is doubtful about its number, until a person gives or confirms the id."""
    id_guess: str = ""
    """What was probably printed there."""
    pdf_scale: float = 0.0
    """The pixels to a PDF unit at which its page was drawn; 0 for the rule of format 1."""
    caption_px: tuple[int, int, int, int] | None = None
    """The box of its printed number, if one was found."""
    listed_book: str = ""
    """The key of its `book`, or else of the one that its id starts with. The collection fills it in."""

    @property
    def mm_per_px(self) -> float:
        return MM_PER_INCH / self.dpi

    @property
    def unscaled(self) -> bool:
        """A photograph has no natural size, so an assumed scale holds only within its batch."""
        return is_unscaled(self.medium, self.dpi_source)

    @property
    def label(self) -> str:
        """The id and side, as in a caption."""
        return self.fragment + SIDE_SIGNS[self.side]

    @property
    def label_with_medium(self) -> str:
        """The label, marked where it is a photograph's, since a rubbing of that side has the same."""
        return tr("{scan} (photograph)", scan=self.label) if self.medium == "photograph" else self.label

    @property
    def view(self) -> tuple[Side, str]:
        """Its side and medium. Two scans of one view are of one fragment only if somebody merged them."""
        return side_or_obverse(self.side), self.medium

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
        fields["caption_px"] = fields.get("caption_px") and tuple(fields["caption_px"])
        return cls(**fields)


def is_unscaled(medium: str, dpi_source: str) -> bool:
    """Tell whether a scan is a photograph with no scale. A camera's tag says nothing of the bone."""
    return medium == "photograph" and dpi_source in ("assumed", "tag")


def view_order(scan: Scan) -> tuple[str, bool, bool]:
    """Give the key that sorts obverse, reverse and socket, and within each rubbing, photograph and copy."""
    return scan.view[0], scan.medium != "rubbing", scan.medium == "copy"


@dataclass(frozen=True)
class FragmentSide:
    """What is written on, and noted about, one side of a fragment. It needs no picture."""

    side: Side
    transcriptions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each editor's inscriptions, exactly as typed, by source. The user's own has no source, and is first."""
    notes: dict[str, str] = field(default_factory=dict)
    """Its note, caption and the like, and any other cell in which it differs from the fragment."""

    @property
    def transcription(self) -> tuple[str, ...]:
        """The first transcription: the one that is aligned with signs and joined."""
        return next(iter(self.transcriptions.values()), ())


@dataclass(frozen=True)
class Fragment:
    """One physical piece. Its key never changes; its id and aliases are names for it."""

    id: str
    scans: tuple[Scan, ...]
    """Empty if it has no picture yet."""
    key: str = ""
    aliases: tuple[str, ...] = ()
    metadata: dict[str, str] = field(default_factory=dict)
    """Period, material and the like, with the notes of its `main_side`."""
    sides: tuple[FragmentSide, ...] = ()
    """Those that have a scan, a text or a note: obverse, reverse, socket."""
    former_ids: tuple[str, ...] = ()
    book: str = ""
    """The book that it was first added to."""

    @property
    def main_side(self) -> Side:
        """The side that its id alone stands for: the obverse, unless only another is known."""
        return self.sides[0].side if self.sides else "obverse"

    @property
    def transcription(self) -> tuple[str, ...]:
        """The inscriptions of its `main_side`, exactly as they were typed."""
        return self.side(self.main_side).transcription

    def side(self, side: Side) -> FragmentSide:
        """Return one side, which is empty if nothing is known of it. An unknown side is the obverse."""
        side = side_or_obverse(side)
        return next((one for one in self.sides if one.side == side), FragmentSide(side))

    def scans_of(self, side: Side) -> list[Scan]:
        """Return the scans of one side, rubbings first. An unknown side counts as the obverse."""
        return sorted((scan for scan in self.scans if scan.view[0] == side_or_obverse(side)), key=view_order)

    def label(self, side: Side) -> str:
        """Write the id and side as a caption would, marking the obverse only beside another side."""
        unmarked = side_or_obverse(side) == "obverse" and all(one.side == "obverse" for one in self.sides)
        return self.id + ("" if unmarked else SIDE_SIGNS[side_or_obverse(side)])

    @classmethod
    def from_fields(cls, key: str, id_: str, stored: dict[str, Any], scans: list[Scan]) -> "Fragment":
        """Build a fragment from its row's fields as JSON gives them, and its scans."""
        sides = tuple(
            FragmentSide(side, {source: tuple(lines) for source, lines in texts.items()}, notes)
            for side, texts, notes in stored["sides"]
        )
        aliases, former_ids = tuple(stored["aliases"]), tuple(stored["former_ids"])
        return cls(id_, tuple(scans), key, aliases, stored["metadata"], sides, former_ids, stored["book"])


def fragment_key(first_scan: str, split: int = 0) -> str:
    """Make the key of a fragment that a scan founds: as it is added, or as it is split off the nth time."""
    return f"@{first_scan}.{split}" if split else f"@{first_scan}"


def entry_key(full_name: str, copy: int = 0) -> str:
    """Make the key of a fragment that is entered without a picture. It is the same in anyone's collection.

    `copy` counts the earlier entries of that name, which have since been renamed or removed.
    """
    return "@n" + hashlib.sha256(f"{copy} {identity_key(full_name)}".encode()).hexdigest()[:16]


def was_split_off(fragment_key: str) -> bool:
    return "." in fragment_key


def is_fragment_key(key: str) -> bool:
    return key.startswith("@")


def scan_key(original: str, page: int = 0, region_px: tuple[int, ...] | None = None, copy: int = 0) -> str:
    """The same for the same picture in anyone's collection. `copy` parts identical files with other ids."""
    identity = json.dumps([original.partition(".")[0], page, region_px, copy])
    return hashlib.sha256(identity.encode()).hexdigest()[:16]
