"""Tables and HTML reports of identified signs."""

from collections.abc import Sequence
from itertools import combinations, product
from math import exp
from pathlib import Path
from typing import Any

import numpy as np

from estampage.exchange.html import data_uri, write_report
from estampage.exchange.table_kinds import RANKINGS
from estampage.messages import percent
from estampage.signs.catalogue import Catalogue, Sign, texts_of
from estampage.signs.identification import Reading

THUMBNAIL_PX = 96
MOST_SHOWN = 2000
AZIMUTHS = np.radians([20, 65, 110])
Card = tuple[np.ndarray, str, str]
"""A sign's picture, its label and a remark."""


def _thumbnail(image: np.ndarray) -> str:
    return data_uri(image, longest_px=THUMBNAIL_PX)


def polygon_text(polygon_px: Sequence[Sequence[float]]) -> str:
    """As a `polygon` column is read."""
    return " ".join(f"{x:g},{y:g}" for x, y in polygon_px)


def write_rankings(path: Path, queries: Sequence[Sign], readings: Sequence[Reading]) -> None:
    rows = (
        (
            query.source,
            rank,
            one.label,
            round(one.score, 4),
            one.shape_rank,
            "yes" * reading.unfamiliar,
            query.text,
            polygon_text(query.polygon_px),
        )
        for query, reading in zip(queries, readings, strict=True)
        for rank, one in enumerate(reading.candidates, 1)
    )
    RANKINGS.write(path, rows)


def write_identification_report(
    path: Path, queries: Sequence[Sign], readings: Sequence[Reading], catalogue: Catalogue, summary: str
) -> None:
    """Each query beside its candidates, text by text. Each catalogue picture is stored once."""
    shown = [place for text in texts_of(queries) for place in text][:MOST_SHOWN]
    examples = {one.example for place in shown for one in readings[place].candidates}
    write_report(
        path,
        "identified.html",
        summary=summary,
        total=len(queries),
        rows=[(queries[place], _thumbnail(queries[place].image), readings[place]) for place in shown],
        pictures={example: _thumbnail(catalogue.signs[example].image) for example in sorted(examples)},
        percent=lambda score: percent(exp(score)),
    )


def write_gallery(
    path: Path, title: str, summary: str, groups: Sequence[tuple[str, list[list[Card]]]]
) -> None:
    """Headed groups, each of lines of signs."""
    write_report(
        path, "sign_gallery.html", heading=title, summary=summary, groups=groups, thumbnail=_thumbnail
    )


def write_map(path: Path, title: str, summary: str, signs: Sequence[Sign], places: np.ndarray) -> None:
    """Draw thumbnails by the first two columns of `places`. With a third, add them as points in a box."""
    from estampage.signs.maps import map_cells

    cells = map_cells(places[:, :2])
    placed = [(_thumbnail(sign.image), sign, *cell) for sign, cell in zip(signs, cells.tolist(), strict=True)]
    labels = dict.fromkeys(sign.label for sign in signs)
    write_report(
        path,
        "sign_map.html",
        heading=title,
        summary=summary,
        signs=placed,
        side=int(cells.max()) + 1,
        views=[_view(signs, places, azimuth) for azimuth in AZIMUTHS if places.shape[1] == 3],
        # Steps of the golden angle keep neighbours in the legend far apart in hue.
        hues={label: round((215 + 137.5 * at) % 360) for at, label in enumerate(labels)},
    )


def _view(signs: Sequence[Sign], places: np.ndarray, azimuth: float) -> dict[str, list[Any]]:
    """Project the places, farthest first, and the edges of their box, into a circle of radius 100."""
    from estampage.signs.maps import seen_from

    half = np.ptp(places, axis=0) / 2
    scale = 100 / (np.linalg.norm(half) + 1e-9)
    seen = seen_from((places - places.min(axis=0) - half) * scale, azimuth).round(1)
    corners = np.array(list(product((-1, 1), repeat=3)))
    edges = np.array([(a, b) for a, b in combinations(corners, 2) if np.sum(a != b) == 1])
    return {
        "edges": seen_from(edges * half * scale, azimuth)[..., :2].round(1).reshape(-1, 4).tolist(),
        "points": [(signs[at], *seen[at, :2].tolist()) for at in np.argsort(seen[:, 2], kind="stable")],
    }
