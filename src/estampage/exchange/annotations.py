"""Sign boxes as other tools keep them: LabelMe, COCO and W3C Web Annotations."""

import base64
import math
import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from estampage.exchange.json_files import expecting
from estampage.imaging.geometry import signed_area
from estampage.messages import tr
from estampage.spelling import is_lost

Json = dict[str, Any]
Polygon = tuple[tuple[float, float], ...]

UNREAD = "□"

_DOUBT = re.compile(r"^[?？]+|\s*[(（]?[?？﹖]+[)）]?$")
_ANY_SIGN = ("sign", "character", "char", "glyph", "text", "object")  # the one class of a set for detection


class Place(NamedTuple):
    """Where a sign stands in the text. Both numbers count from 1."""

    inscription: int
    position: int
    ordered_by: str


@dataclass(frozen=True)
class Shape:
    polygon_px: Polygon
    label: str
    confirmed: bool = True
    """A person gave the label. Where a format cannot say so, a machine's label ends in `?`."""
    typed: bool = False
    """The label is a typed transcription's, which the machine laid on the sign."""
    place: Place | None = None

    @property
    def read_by(self) -> str:
        return "person" if self.confirmed else "transcription" if self.typed else "machine"

    @property
    def attributes(self) -> Json:
        """The fields that LabelMe and COCO have no names for. `label` shows whether it was edited since."""
        place = self.place._asdict() if self.place else {}
        return {"label": self.marked_label, "read_by": self.read_by, **place}

    @property
    def box_px(self) -> tuple[float, float, float, float]:
        xs, ys = zip(*self.polygon_px, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    @property
    def is_box(self) -> bool:
        return set(self.polygon_px) == set(_corners(*self.box_px))

    @property
    def marked_label(self) -> str:
        return (self.label + ("" if self.confirmed or self.typed else "?")) if self.label else UNREAD


@dataclass(frozen=True)
class Annotated:
    """The signs on one picture, in reading order."""

    file: str
    size_px: tuple[int, int] | None
    shapes: Sequence[Shape]
    address: str = ""
    """An IRI for the picture."""
    embedded: bytes = b""
    """The picture's file, where the annotations hold it."""
    passed_over: int = 0
    """How many points, lines and crowds were marked on it."""


def is_annotations(document: Json) -> bool:
    return "shapes" in document or {"images", "annotations"} <= document.keys()


def read_annotations(path: Path | str, document: Json) -> list[Annotated]:
    """The pictures of a LabelMe or COCO document. Points and lines are no signs, and are passed over."""
    with expecting("LabelMe" if "shapes" in document else "COCO", path):
        return [_from_labelme(Path(path), document)] if "shapes" in document else _from_coco(document)


def _from_labelme(path: Path, document: Json) -> Annotated:
    shapes = []
    for shape in document["shapes"]:
        kind, points = shape.get("shape_type") or "polygon", _polygon(shape["points"])
        if kind == "circle":
            (x, y), radius = points[0], math.dist(*points)
            points = _corners(x - radius, y - radius, x + radius, y + radius)
        elif kind in ("rectangle", "mask"):
            points = _corners(*Shape(points, "").box_px)
        if kind not in ("point", "points", "line", "linestrip"):
            shapes.append(_shape(points, shape.get("label"), shape.get("attributes")))
    size = _size(document.get("imageWidth"), document.get("imageHeight"))
    file, embedded = (
        str(document.get("imagePath") or path.stem),
        base64.b64decode(document.get("imageData") or ""),
    )
    return Annotated(file, size, shapes, embedded=embedded, passed_over=len(document["shapes"]) - len(shapes))


def _from_coco(document: Json) -> list[Annotated]:
    """Ids are compared as text, since some tools write them as numbers in one list and as text in another."""
    labels = {str(category["id"]): category["name"] for category in document.get("categories", [])}
    images = {str(image["id"]): image for image in document["images"]}
    if len(images) < len(document["images"]):
        (twice, _), *_ = Counter(str(image["id"]) for image in document["images"]).most_common(1)
        raise ValueError(tr("two images have the id {id}", id=twice))
    shapes, crowds = defaultdict[str, list[Shape]](list), Counter[str]()
    for annotation in document["annotations"]:
        if (image_id := str(annotation["image_id"])) not in images:
            raise ValueError(tr("there is no image {id}", id=image_id))
        if annotation.get("iscrowd") in (1, "1"):
            crowds[image_id] += 1
            continue
        label = labels.get(str(annotation.get("category_id")))
        shape = _shape(_coco_polygon(annotation), label, annotation.get("attributes"))
        is_predicted = annotation.get("score", 1) not in (1, None)
        shapes[image_id].append(replace(shape, confirmed=False) if is_predicted else shape)
    return [
        Annotated(
            str(image["file_name"]),
            _size(image.get("width"), image.get("height")),
            shapes[id_],
            passed_over=crowds[id_],
        )
        for id_, image in images.items()
    ]


def _coco_polygon(annotation: Json) -> Polygon:
    """A single polygon; else the box, which COCO gives as x, y, width and height."""
    parts = annotation.get("segmentation")
    if isinstance(parts, list) and len(parts) == 1 and len(parts[0]) >= 6:
        return _polygon(np.reshape(parts[0], (-1, 2)))
    x, y, width, height = map(float, annotation["bbox"])
    return _polygon(_corners(x, y, x + width, y + height))


def to_labelme(picture: Annotated) -> Json:
    assert picture.size_px
    shapes: list[Json] = [
        {
            "label": shape.marked_label,
            "points": [shape.box_px[:2], shape.box_px[2:]] if shape.is_box else shape.polygon_px,
            "group_id": shape.place and shape.place.inscription,
            "shape_type": "rectangle" if shape.is_box else "polygon",
            "flags": {},
            "attributes": shape.attributes,
        }
        for shape in picture.shapes
    ]
    image = {"imagePath": picture.file, "imageData": None}
    image_size = {"imageWidth": picture.size_px[0], "imageHeight": picture.size_px[1]}
    return {"version": "5.0.1", "flags": {}, "shapes": shapes, **image, **image_size}


def to_coco(pictures: Sequence[Annotated]) -> Json:
    labels = sorted({shape.marked_label for picture in pictures for shape in picture.shapes})
    categories = {label: number for number, label in enumerate(labels, 1)}
    images: list[Json] = []
    annotations: list[Json] = []
    for number, picture in enumerate(pictures, 1):
        assert picture.size_px
        width, height = picture.size_px
        images.append({"id": number, "file_name": picture.file, "width": width, "height": height})
        for shape in picture.shapes:
            x1, y1, x2, y2 = shape.box_px
            annotation = {
                "id": len(annotations) + 1,
                "image_id": number,
                "category_id": categories[shape.marked_label],
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                "segmentation": [[value for point in shape.polygon_px for value in point]],
                "area": abs(signed_area(np.array(shape.polygon_px))),
                "iscrowd": 0,
                "attributes": shape.attributes,
            }
            annotations.append(annotation)
    return {
        "info": {"description": "Signs exported by Estampage"},
        "licenses": [],
        "images": images,
        "annotations": annotations,
        "categories": [{"id": n, "name": label, "supercategory": "sign"} for label, n in categories.items()],
    }


def to_web_annotations(pictures: Sequence[Annotated]) -> Json:
    """An AnnotationCollection with its one page embedded."""
    items = [_web_annotation(picture, shape) for picture in pictures for shape in picture.shapes]
    ids = [item["id"] for item in items]
    page = {"id": _urn("page", ids), "type": "AnnotationPage", "startIndex": 0, "items": items}
    return {
        "@context": "http://www.w3.org/ns/anno.jsonld",
        "id": _urn("collection", ids),
        "type": "AnnotationCollection",
        "label": "Signs",
        "total": len(items),
    } | ({"first": page} if items else {})


def _web_annotation(picture: Annotated, shape: Shape) -> Json:
    x1, y1, x2, y2 = (max(0, round(edge)) for edge in shape.box_px)
    selector = {
        "type": "FragmentSelector",
        "conformsTo": "http://www.w3.org/TR/media-frags/",
        "value": f"xywh=pixel:{x1},{y1},{x2 - x1},{y2 - y1}",
    }
    if not shape.is_box:
        points = " ".join(f"{x:g},{y:g}" for x, y in shape.polygon_px)
        svg = f'<svg xmlns="http://www.w3.org/2000/svg"><polygon points="{points}"/></svg>'
        selector = {"type": "SvgSelector", "value": svg}
    source = {"id": picture.address, "type": "Image", "label": picture.file}
    annotation: Json = {
        "id": _urn(picture.address, shape.polygon_px),
        "type": "Annotation",
        "motivation": "identifying" if shape.label else "highlighting",
        "target": {"type": "SpecificResource", "source": source, "selector": selector},
    }
    if shape.place:
        number = shape.place.inscription
        inscription = {"id": _urn(picture.address, picture.file, number), "schema:position": number}
        annotation |= {"dcterms:isPartOf": inscription, "schema:position": shape.place.position}
    creator = {"creator": {"type": "Software", "name": "Estampage"}} if shape.read_by == "machine" else {}
    body = {"type": "TextualBody", "value": shape.label, "format": "text/plain", **creator}
    return annotation | ({"body": body} if shape.label else {})


def _urn(*identity: object) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, repr(identity)).urn


def _corners(x1: float, y1: float, x2: float, y2: float) -> Polygon:
    return (x1, y1), (x2, y1), (x2, y2), (x1, y2)


def _polygon(points: Any) -> Polygon:
    polygon = tuple((float(x), float(y)) for x, y in points)
    if not np.isfinite(polygon).all():
        raise ValueError(tr("a point is not a number"))
    return polygon


def _shape(polygon: Polygon, label: object, attributes: object) -> Shape:
    """Build a shape from its label as it was typed, and from the `attributes` that an export gave it."""
    own = attributes if isinstance(attributes, dict) else {}
    typed = "" if label is None else str(label).strip()
    text = _DOUBT.sub("", typed)
    is_aligned = own.get("read_by") == "transcription" and own.get("label") == typed
    place = None
    if own.keys() >= set(Place._fields):
        place = Place(int(own["inscription"]), int(own["position"]), str(own["ordered_by"]))
    label = "" if is_lost(text) or text.lower() in _ANY_SIGN else text
    return Shape(polygon, label, text == typed and not is_aligned, is_aligned, place)


def _size(width: Any, height: Any) -> tuple[int, int] | None:
    return (int(width), int(height)) if width and height and min(int(width), int(height)) > 0 else None
