"""The table and the report of `classify`."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from estampage.collection import Collection
from estampage.collection.outlines import scan_picture
from estampage.exchange.html import data_uri, write_report
from estampage.exchange.table_kinds import CLASSIFIED
from estampage.messages import sentences
from estampage.properties import PROPERTIES
from estampage.properties.clues import Excerpt
from estampage.signs.catalogue import box_polygon, cut_out
from estampage.workflows.classifying.answers import SOURCE_NAMES, Classified, reasons

MOST_SHOWN = 300
EXCERPT_PX = 96


def write_classified_table(path: str | Path, fragments: Iterable[Classified]) -> None:
    """Write a row for each fragment, with three columns for each property."""
    headings = [prop.key + part for prop in PROPERTIES for part in ("", "_probability", "_source")]

    def row(one: Classified) -> list[object]:
        answers = (one.answers[prop.key] for prop in PROPERTIES)
        cells = [cell for answer in answers for cell in (answer.value, answer.probability, answer.source)]
        return [one.id, *cells, sentences(one.disputes)]

    CLASSIFIED.write(path, map(row, fragments), ["id", *headings, "disagreement"])


def write_classified_report(
    path: str | Path, collection: Collection, fragments: Sequence[Classified], summary: Sequence[str]
) -> None:
    """Write the first `MOST_SHOWN` fragments with reasons: the disputed, then those with estimates."""

    @lru_cache(maxsize=4)
    def page(scan: str) -> np.ndarray:
        return scan_picture(collection, collection.scan(scan)).grey

    def picture(excerpt: Excerpt) -> str:
        return data_uri(cut_out(page(excerpt.scan), box_polygon(*excerpt.box_px)), longest_px=EXCERPT_PX)

    def rank(one: Classified) -> tuple[bool, bool]:
        return not one.disputes, all(answer.source != "machine" for answer in one.answers.values())

    shown = sorted(fragments, key=rank)[:MOST_SHOWN]
    write_report(
        Path(path),
        "classified.html",
        summary=summary,
        total=len(fragments),
        fragments=shown,
        properties=PROPERTIES,
        sources=SOURCE_NAMES,
        reasons=reasons(collection, shown),
        picture=picture,
    )
