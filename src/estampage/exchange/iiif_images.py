"""IIIF Image API 1 to 3: fetch what a canvas shows at its full resolution, or say how much smaller it is."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path, PurePosixPath

from PIL import Image

from estampage.errors import EstampageError
from estampage.exchange.atomic import replacing
from estampage.exchange.downloads import Downloader, Refused
from estampage.exchange.iiif import Json, PaintedImage, Size, physical_width_mm, size_of
from estampage.imaging.folders import SUFFIXES
from estampage.imaging.limits import check_pixels
from estampage.imaging.opening import open_picture
from estampage.messages import tr
from estampage.own_files import writing_own_files

FULL_SIZE = 0.99
"""A picture with at least this share of the stated width has only been rounded."""
MAX_TILES = 5000

_LARGEST = {1: ("full",), 2: ("full", "max"), 3: ("max",)}

Box = tuple[int, int, int, int]
"""x1, y1, x2 and y2 in the pixels of the full image."""


@dataclass(frozen=True)
class Fetched:
    address: str
    path: Path
    zoom: float = 1.0
    """Its pixels for each pixel of the full image: less than 1 where the server shrank it."""
    width_mm: float | None = None


def addresses_of(image: PaintedImage) -> list[str]:
    """The addresses under which `fetch_picture` usually returns this picture."""
    return [*_largest(image), *([_with_part(image.address, image)] if image.address else [])]


def fetch_picture(image: PaintedImage, downloader: Downloader) -> Fetched:
    """The part of an image that its canvas shows, turned as on the canvas.

    It asks for the largest size. Where that is refused or smaller than the image, it joins tiles; failing
    that, it takes the largest picture to be had. A fault that may pass raises, so that a later run
    can do better.
    """
    info: Json = {}
    if image.service:
        with suppress(EstampageError):  # The picture may be had without it.
            info = downloader.fetch_json(f"{image.service}/info.json")
    size = size_of(info) or image.size_px
    box = _box(image.region, size)
    refusals: list[Refused] = []
    fetched = _first_given(_largest(image), box, downloader, refusals)
    if box and (fetched is None or fetched.zoom < FULL_SIZE):
        with suppress(Refused):
            fetched = _from_tiles(image, info, box, downloader) or fetched
    if fetched is None:
        fetched = _from_whole(image, info, downloader, refusals)
    whole_mm = physical_width_mm(info, info.get("width")) or image.width_mm
    if whole_mm and size and box:
        across_px = box[3] - box[1] if _quarter_turns(image) % 2 else box[2] - box[0]
        return replace(fetched, width_mm=whole_mm * across_px / size[0])
    return replace(fetched, width_mm=whole_mm if _is_whole(image) else None)


def _address(image: PaintedImage, region: str, size: str, rotation: str = "0") -> str:
    return f"{image.service}/{region}/{size}/{rotation}/{'native' if image.version == 1 else 'default'}.jpg"


def _largest(image: PaintedImage) -> list[str]:
    """Other turns than by right angles are left out: the search finds them, and they would blur the edge."""
    rotation = "!" * image.rotation.startswith("!") + str(90 * _quarter_turns(image))
    return [_address(image, image.region, size, rotation) for size in _LARGEST.get(image.version, ())]


def _quarter_turns(image: PaintedImage) -> int:
    return round(float(image.rotation.lstrip("!")) / 90) % 4


def _is_whole(image: PaintedImage) -> bool:
    return image.region == "full" and not _quarter_turns(image) and not image.rotation.startswith("!")


def _with_part(address: str, image: PaintedImage) -> str:
    """A name for a part that was cut out here."""
    return address if _is_whole(image) else f"{address}#region={image.region}&rotation={image.rotation}"


def _box(region: str, size: Size | None) -> Box | None:
    """None if it depends on a size that is not known."""
    width, height = size or (math.inf, math.inf)
    if region in ("full", "square"):
        w, h = (width, height) if region == "full" else (min(width, height),) * 2
        x, y = (width - w) / 2, (height - h) / 2
    else:
        x, y, w, h = map(float, region.removeprefix("pct:").split(","))
        if region.startswith("pct:"):
            x, y, w, h = x * width / 100, y * height / 100, w * width / 100, h * height / 100
    if not math.isfinite(x + y + w + h):
        return None
    box = round(x), round(y), round(min(x + w, width)), round(min(y + h, height))
    if box[2] <= box[0] or box[3] <= box[1]:
        raise EstampageError(tr("The region {region} lies outside its image.", region=region))
    return box


def _first_given(
    addresses: Iterable[str], box: Box | None, downloader: Downloader, refusals: list[Refused]
) -> Fetched | None:
    for address in addresses:
        suffix = PurePosixPath(address).suffix.lower()
        try:
            path = downloader.fetch(address, suffix=suffix if suffix in SUFFIXES else ".jpg")
        except Refused as refusal:
            refusals.append(refusal)
        else:
            return Fetched(address, path, _zoom(path, box))
    return None


def _zoom(path: Path, box: Box | None) -> float:
    """A picture of another shape was not shrunk: the size stated is wrong. A bad file is named later."""
    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path) as picture:
        short, long = sorted(picture.size)  # It may have been turned.
        full_short, full_long = sorted((box[2] - box[0], box[3] - box[1])) if box else (short, long)
        zoom = long / full_long
        if zoom < FULL_SIZE and math.isclose(short, zoom * full_short, rel_tol=0.01, abs_tol=1):
            return zoom
    return 1.0


def _from_whole(image: PaintedImage, info: Json, downloader: Downloader, refusals: list[Refused]) -> Fetched:
    """The largest picture of the whole image that is given, cut and turned here."""
    sizes = sorted(filter(None, map(size_of, info.get("sizes") or [])), reverse=True)
    addresses = [] if _is_whole(image) else _largest(replace(image, region="full", rotation="0"))
    addresses += [_address(image, "full", _size_parameter(image, size)) for size in sizes[:2]]
    # Behind a service that refuses, the picture named may be a thumbnail that states only its own size.
    stated = [image.size_px, image.canvas_size if image.service else None]
    size = size_of(info) or max(filter(None, stated), default=None)
    whole = _first_given([*addresses, image.address], _box("full", size), downloader, refusals)
    if whole is None:
        raise refusals[0]
    if _is_whole(image):
        return whole
    picture = open_picture(whole.path)
    pixels = Image.fromarray(picture.grey if picture.colour is None else picture.colour)
    box = _box(image.region, size or pixels.size)
    assert box
    x1, y1, x2, y2 = (round(edge * pixels.width / (size or pixels.size)[0]) for edge in box)
    address = _with_part(whole.address, image)
    with writing_own_files(), replacing(path := downloader.path_for(address, ".png")) as draft:
        tag = {"dpi": (picture.tagged_dpi,) * 2} if picture.tagged_dpi else {}
        _turned(pixels.crop((x1, y1, x2, y2)), image).save(draft, "PNG", **tag)
    return Fetched(address, path, whole.zoom)


def _size_parameter(image: PaintedImage, size: Size) -> str:
    """The canonical form, which is the only one that a server of static files has."""
    return f"{size[0]},{size[1] if image.version == 3 else ''}"


def _turned(pixels: Image.Image, image: PaintedImage) -> Image.Image:
    """Mirrored first, then turned clockwise."""
    if image.rotation.startswith("!"):
        pixels = pixels.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return pixels.rotate(-90 * _quarter_turns(image), expand=True)


def _tile_size(info: Json) -> Size | None:
    """That of the tiles offered at full resolution; else, if any will do, the largest allowed."""
    for tiles in info.get("tiles") or []:
        if 1 in tiles.get("scaleFactors", [1]):
            return int(tiles["width"]), int(tiles.get("height") or tiles["width"])
    if info.get("tile_width"):  # version 1
        return int(info["tile_width"]), int(info.get("tile_height") or info["tile_width"])
    profile = info.get("profile")
    owners = (
        [info, *(part for part in profile if isinstance(part, dict))] if isinstance(profile, list) else [info]
    )
    limits = [int(owner[key]) for owner in owners for key in ("maxWidth", "maxHeight") if owner.get(key)]
    limits += [math.isqrt(int(owner["maxArea"])) for owner in owners if owner.get("maxArea")]
    return (min(limits),) * 2 if limits and "level0" not in str(profile) else None


def _from_tiles(image: PaintedImage, info: Json, box: Box, downloader: Downloader) -> Fetched | None:
    """None if the server has no tiles, or shrinks them too, or the picture would be over the limits."""
    size, tile = size_of(info), _tile_size(info)
    if not (size and tile and min(tile) > 0):
        return None
    columns, rows = (range(box[n] // tile[n] * tile[n], box[n + 2], tile[n]) for n in (0, 1))
    try:
        check_pixels(box[2] - box[0], box[3] - box[1])
    except (EstampageError, ValueError):
        return None
    if len(columns) * len(rows) > MAX_TILES:
        return None
    address = _largest(image)[0]
    if (path := downloader.path_for(address, ".tiles.jpg")).exists():
        return Fetched(address, path)
    joined, parts = Image.new("RGB", (box[2] - box[0], box[3] - box[1])), []
    for y, x in product(rows, columns):
        wanted = min(tile[0], size[0] - x), min(tile[1], size[1] - y)
        region = "full" if wanted == size else f"{x},{y},{wanted[0]},{wanted[1]}"
        parts.append(
            downloader.fetch(_address(image, region, _size_parameter(image, wanted)), suffix=".tile")
        )
        try:
            with Image.open(parts[-1]) as part:
                if part.size != wanted:
                    return None
                joined.paste(part, (x - box[0], y - box[1]))
        except (OSError, ValueError, Image.DecompressionBombError):
            return None
    with writing_own_files(), replacing(path) as draft:
        _turned(joined, image).save(draft, "JPEG", quality=95, subsampling=0)
    for part_path in parts:
        part_path.unlink(missing_ok=True)
    return Fetched(address, path)
