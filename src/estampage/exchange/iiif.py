"""IIIF Presentation 2 and 3: the pictures that a manifest shows, with their labels, rights and scale."""

import html
import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.limits import check_pages
from estampage.names import Side, cites_catalogue, fold, legible, parse_name, read_side

_MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "in": MM_PER_INCH}
_NO_PICTURES = ("Sound", "Video", "Text", "TextualBody")

Json = dict[str, Any]
Size = tuple[int, int]


@dataclass(frozen=True)
class PaintedImage:
    """The image on a canvas, and the part of it that the canvas shows."""

    address: str
    """Of the picture that the manifest names, which is often a small one."""
    service: str = ""
    """The base address of its Image API service, if it has one."""
    version: int = 0
    """Of the Image API: 1, 2 or 3."""
    size_px: Size | None = None
    """Of the whole image, as far as the manifest says."""
    region: str = "full"
    rotation: str = "0"
    """Like `region`, in the syntax of the Image API."""
    width_mm: float | None = None
    """Of the whole image."""
    canvas_size: Size | None = None
    """If the image fills its canvas. It is often, but not always, the image's size."""


@dataclass(frozen=True)
class View:
    """One canvas."""

    name: str
    side: Side
    image: PaintedImage | None
    further_images: int
    """How many more are laid on the canvas."""
    width_mm: float | None
    """Of the part of the canvas that the image covers."""
    metadata: dict[str, str]


def kind_of(document: Json) -> str:
    """`Manifest` or `Collection` for those; something else for any other JSON."""
    return str(document.get("type") or document.get("@type")).removeprefix("sc:")


def members(collection: Json) -> list[str]:
    """The addresses of a collection's manifests and collections, and of its further pages."""
    keys = ("items", "members", "collections", "manifests", "first", "next")
    return [_id(member) for key in keys for member in _each(collection.get(key))]


def views(manifest: Json) -> list[View]:
    """The canvases in order."""
    sequences = _each(manifest.get("sequences"))
    canvases = _each(sequences[0].get("canvases") if sequences else manifest.get("items"))
    check_pages(len(canvases))
    title = _text(manifest.get("label")) or "untitled"
    labels = [_text(canvas.get("label")) for canvas in canvases]
    uses = Counter(labels)

    def view(number: int, canvas: Json, label: str) -> View:
        side = read_side(label) if uses[label] == 1 else None
        if cites_catalogue(parse_name(label).id):
            name = label
        elif side or len(canvases) == 1:
            name = title
        else:
            name = f"{title} {label if label and uses[label] == 1 else number}"
        paintings = _paintings(canvas)
        described = _description(manifest) | _description(canvas)
        described |= {"label": label, "manifest": _id(manifest), "canvas": _id(canvas)}
        metadata = {key: value for key, value in described.items() if key and value}
        if not paintings:
            return View(name, side or "", None, 0, None, metadata)
        annotation, image = paintings[0]
        place = _place(annotation)
        width = place[2] if place else canvas.get("width")
        width_mm = physical_width_mm(canvas, width) or physical_width_mm(manifest, width)
        if not place and image.region == "full":
            image = replace(image, canvas_size=size_of(canvas))
        return View(name, side or "", image, len(paintings) - 1, width_mm, metadata)

    return [view(number, *one) for number, one in enumerate(zip(canvases, labels, strict=True), 1)]


def size_of(resource: Json) -> Size | None:
    """The width and height that a canvas, an image or a service states."""
    width, height = (int(float(resource.get(key) or 0)) for key in ("width", "height"))
    return (width, height) if min(width, height) > 0 else None


def physical_width_mm(owner: Json, width: Any) -> float | None:
    """The real length of `width`, in its owner's units, by the owner's physical dimensions service."""
    for service in _services(owner):
        unit_mm = _MM_PER_UNIT.get(fold(str(service.get("physicalUnits"))).strip(" ."), 0)
        if (
            0
            < (width_mm := float(width or 0) * float(service.get("physicalScale") or 0) * unit_mm)
            < math.inf
        ):
            return width_mm
    return None


def image_api_version(service: Json) -> int:
    """1, 2 or 3 for an image service or its info.json; 0 for any other service."""
    signs = f"{kind_of(service)} {service.get('@context')} {service.get('profile')}"
    version = re.search(r"(?:ImageService|api/image/|image-api/)([123])", signs)
    return int(version[1]) if version else 0


def _each(value: Any) -> list[Any]:
    """Almost any property may be missing, single or a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _id(resource: Any) -> str:
    return resource if isinstance(resource, str) else str(resource.get("id") or resource.get("@id") or "")


def _text(value: Any) -> str:
    """Plain text in the first language given, from either version's way of writing it."""
    first = next(iter(_each(value)), "")
    if isinstance(first, dict):
        return _text(first["@value"] if "@value" in first else next(iter(first.values()), ""))
    text = "; ".join(str(part) for part in _each(value) if not isinstance(part, dict))
    if re.search(r"</\w+>|<(br|img)\b", text):
        text = html.unescape(re.sub(r"<[^<>]*>", " ", text))
    return legible(" ".join(text.split()))


def _description(resource: Json) -> dict[str, str]:
    pairs = [pair for pair in _each(resource.get("metadata")) if isinstance(pair, dict)]
    statement = resource.get("requiredStatement") or {}
    described = {_text(pair.get("label")): _text(pair.get("value")) for pair in pairs} | {
        "rights": _text(resource.get("rights") or resource.get("license")),
        "attribution": _text(statement.get("value") or resource.get("attribution")),
    }
    return {key: value for key, value in described.items() if value}


def _paintings(canvas: Json) -> list[tuple[Json, PaintedImage]]:
    """Each annotation that paints a picture, those that cover the canvas before cuttings laid on it."""
    on_pages = [annotation for page in _each(canvas.get("items")) for annotation in _each(page.get("items"))]
    paintings = []
    for annotation in sorted(_each(canvas.get("images")) + on_pages, key=lambda one: bool(_place(one))):
        images = map(_painted, _each(annotation.get("resource") or annotation.get("body")))
        paintings += [(annotation, image) for image in images if image][:1]
    return paintings


def _painted(body: Any) -> PaintedImage | None:
    """Of a choice, the default; of a specific resource, its source and the part selected."""
    selectors = []
    while isinstance(body, dict):
        selectors += _each(body.get("selector"))
        inner = [part for key in ("default", "items", "source", "full") for part in _each(body.get(key))]
        if not inner:
            break
        body = inner[0]
    image = body if isinstance(body, dict) else {"id": body}
    if kind_of(image) in _NO_PICTURES:
        return None
    address, _, fragment = _id(image).partition("#")
    region, rotation = _region(fragment), "0"
    for selector in selectors:
        region = str(selector.get("region") or _region(selector.get("value")) or region)
        rotation = str(selector.get("rotation") or rotation)
    service = next(filter(image_api_version, _services(image)), image if image_api_version(image) else {})
    if not (address or service):
        return None
    size = size_of(service) or size_of(image)
    return PaintedImage(
        address,
        _id(service).removesuffix("/info.json").rstrip("/"),
        image_api_version(service),
        size,
        region or "full",
        rotation,
        physical_width_mm(service, size and size[0]) or physical_width_mm(image, image.get("width")),
    )


def _region(media_fragment: object) -> str:
    """`xywh=percent:0,0,50,50` in the syntax of the Image API; empty if it is no such fragment."""
    match = re.search(r"xywh=(?:pixel:)?(percent:)?([\d.]+(?:,[\d.]+){3})", str(media_fragment))
    return ("pct:" if match[1] else "") + match[2] if match else ""


def _place(annotation: Json) -> list[float]:
    """The x, y, width and height of the part of its canvas that an annotation covers; empty for all of it."""
    region = _region(annotation.get("on") or annotation.get("target"))
    if region.startswith("pct:"):
        return [0, 0, 0, 0]  # It tells nothing of the scale.
    return [float(number) for number in region.split(",")] if region else []


def _services(resource: Json) -> list[Json]:
    return [service for service in _each(resource.get("service")) if isinstance(service, dict)]
