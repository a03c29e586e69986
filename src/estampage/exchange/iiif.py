"""IIIF Presentation 2 and 3: the pictures that a manifest shows, with their labels, rights and scale."""

import html
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.limits import check_pages
from estampage.names import Side, cites_catalogue, parse_name, read_side

_MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "in": MM_PER_INCH}
_FULL_SIZE = {"1": "full/full/0/native.jpg", "2": "full/full/0/default.jpg", "3": "full/max/0/default.jpg"}

Json = dict[str, Any]


@dataclass(frozen=True)
class View:
    """One canvas."""

    name: str
    side: Side
    urls: tuple[str, ...]
    """Addresses of its whole picture, the best first; none if it has no picture."""
    width_mm: float | None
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
        image = _main_image(canvas)
        described = _description(manifest) | _description(canvas)
        described |= {"label": label, "manifest": _id(manifest), "canvas": _id(canvas)}
        metadata = {key: value for key, value in described.items() if key and value}
        return View(name, side or "", _urls(image), _width_mm(image, canvas, manifest), metadata)

    return [view(number, *one) for number, one in enumerate(zip(canvases, labels, strict=True), 1)]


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
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _description(resource: Json) -> dict[str, str]:
    pairs = [pair for pair in _each(resource.get("metadata")) if isinstance(pair, dict)]
    statement = resource.get("requiredStatement") or {}
    described = {_text(pair.get("label")): _text(pair.get("value")) for pair in pairs} | {
        "rights": _text(resource.get("rights") or resource.get("license")),
        "attribution": _text(statement.get("value") or resource.get("attribution")),
    }
    return {key: value for key, value in described.items() if value}


def _main_image(canvas: Json) -> Json:
    """The picture painted on the whole canvas, not a cutting laid on it; of a choice, the default."""
    on_pages = [annotation for page in _each(canvas.get("items")) for annotation in _each(page.get("items"))]
    annotations = _each(canvas.get("images")) + on_pages
    for annotation in sorted(annotations, key=_is_partial):
        for body in _each(annotation.get("resource") or annotation.get("body")):
            inner = (part for key in ("default", "items", "source", "full") for part in _each(body.get(key)))
            image = next(inner, body)
            if isinstance(image, dict) and kind_of(image) not in ("Sound", "Video", "Text", "TextualBody"):
                return image | {"partial": _is_partial(annotation) or "selector" in body}
    return {}


def _is_partial(annotation: Json) -> bool:
    return "xywh=" in str(annotation.get("on") or annotation.get("target"))


def _services(resource: Json) -> list[Json]:
    return [service for service in _each(resource.get("service")) if isinstance(service, dict)]


def _urls(image: Json) -> tuple[str, ...]:
    """The image service first: the picture that a manifest names is often a small one."""
    urls = []
    for service in _services(image):
        signs = f"{kind_of(service)} {service.get('@context')} {service.get('profile')}"
        if version := re.search(r"(?:ImageService|api/image/|image-api/)([123])", signs):
            urls.append(f"{_id(service).removesuffix('/info.json').rstrip('/')}/{_FULL_SIZE[version[1]]}")
    return tuple(dict.fromkeys([*urls, *filter(None, [_id(image)])]))


def _width_mm(image: Json, canvas: Json, manifest: Json) -> float | None:
    """The real width of what the picture shows. A physical scale counts in its owner's own units."""
    owners = [(owner, owner.get("width") or image.get("width")) for owner in (*_services(image), image)]
    if not image.get("partial"):
        owners += [(canvas, canvas.get("width")), (manifest, canvas.get("width"))]
    for owner, width in owners:
        for service in _services(owner):
            if width and service.get("physicalScale") and service.get("physicalUnits") in _MM_PER_UNIT:
                return float(width) * float(service["physicalScale"]) * _MM_PER_UNIT[service["physicalUnits"]]
    return None
